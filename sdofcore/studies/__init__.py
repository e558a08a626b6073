"""Estimators run on many simulated records, where the truth is known."""
