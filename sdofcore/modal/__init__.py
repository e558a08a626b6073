"""Modes of measured records, found with no settings."""
