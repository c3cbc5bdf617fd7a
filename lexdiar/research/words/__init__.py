"""Experiments on whether a model encodes words independently of their phones."""
