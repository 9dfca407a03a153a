"""Training a network of the default architecture to refine the 3D head."""
