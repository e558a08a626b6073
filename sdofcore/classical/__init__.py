"""The established output-only methods, to compare with."""
