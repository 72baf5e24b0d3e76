"""Each paper's tables, figures and published values."""
