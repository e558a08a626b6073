"""The Gaussian process with the oscillator's kernel."""
