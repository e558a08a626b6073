"""Files in, records out: one module a format, and the pieces they share."""
