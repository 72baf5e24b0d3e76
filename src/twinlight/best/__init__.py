"""`recipe: best`: split-half training on folded curves."""
