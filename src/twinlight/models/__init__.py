"""`Encoder`, its families, the trainer and the saved format."""
