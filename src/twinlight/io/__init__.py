"""Files to curves, and tables to files."""
