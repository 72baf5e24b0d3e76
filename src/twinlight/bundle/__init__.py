"""Making the model `sky` from labelled surveys."""
