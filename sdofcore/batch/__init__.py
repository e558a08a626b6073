"""`identify` over many files and windows, on local processes or a cluster, into a table that a rerun finishes."""
