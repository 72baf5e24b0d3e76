"""From a user's list of names, numbers and positions to light curves."""
