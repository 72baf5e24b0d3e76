"""Making the model `kepler`."""
