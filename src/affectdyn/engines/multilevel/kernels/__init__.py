"""The compiled part of the multilevel sampler. `sweep.py` shows how the moves fit together."""
