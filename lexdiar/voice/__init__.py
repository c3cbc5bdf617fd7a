"""The residualizer, at its documented import path."""
