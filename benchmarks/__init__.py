"""Measures the figures in docs/performance.md. Run with `make benchmark`."""
