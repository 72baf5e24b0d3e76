"""Errors, the base of all settings, files, threads, and digests of code."""
