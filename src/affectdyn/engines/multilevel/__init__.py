"""The sampler that every multilevel model runs on."""
