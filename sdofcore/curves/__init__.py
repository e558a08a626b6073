"""Resonance curves, frequency responses and spectra: reading them, and fitting their modes."""
