"""What users do with embeddings: classify, find look-alikes and oddities, check labels."""
