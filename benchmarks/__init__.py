"""Reproduces the speed and memory figures: `python -m benchmarks --help`."""
