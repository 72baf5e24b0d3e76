"""FALCO, a GPT-2 of Kepler light curves: `recipe: falco`."""
