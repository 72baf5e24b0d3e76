"""The tables and figures of Madarász et al."""
