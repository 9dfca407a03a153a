"""The network that finds earrings. It learns from drawn ones, on real ears."""
