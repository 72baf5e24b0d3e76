"""Making the bundled models `sky` and `kepler` from labelled surveys."""
