"""Timings of the default network against its baselines, and of a whole frame."""
