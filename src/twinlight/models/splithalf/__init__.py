"""The split-half model of Madarász et al.: `recipe: paper`."""
