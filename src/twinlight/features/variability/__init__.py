"""Whether a source varies, whether it repeats, and its true period."""
