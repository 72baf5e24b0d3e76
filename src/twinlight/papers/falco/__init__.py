"""The tables and figures of the FALCO paper."""
