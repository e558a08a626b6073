"""Persistent Bokeh figures, and the functions that turn results into their pictures."""
