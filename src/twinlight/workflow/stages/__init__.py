"""Every stage, each of which becomes a Snakemake rule. Every job imports these, so lazily."""
