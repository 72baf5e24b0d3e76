"""Splits, probes, scores, neighbours, outliers and the map."""
