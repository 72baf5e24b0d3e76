"""What Snakemake needs from Python: the config, the stages, and what is out of date."""
