"""Split-half training on folded curves: `recipe: best`."""
