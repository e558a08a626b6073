"""Sums of kernels, and samples at any times: the search with no guess, the intervals and the smoother."""
