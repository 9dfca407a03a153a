"""Measuring the priors of the head model."""
