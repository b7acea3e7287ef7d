"""Each writes one outcome's equation, with its named parameters, into a `Structure`."""
