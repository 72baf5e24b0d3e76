"""What is measured of a light curve without a network."""
