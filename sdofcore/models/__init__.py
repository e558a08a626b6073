"""Estimators that fit the equation of motion itself, or learn part of it."""
