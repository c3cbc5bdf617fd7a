"""Experiments on how much lexical tone information survives quantization."""

BASELINE_METHOD = "vowel-alone"  # Predicts the true vowel, and that vowel's most frequent tone.
