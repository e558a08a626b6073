"""The Experiment page: many recordings, one law, and a whole class on one plot."""
