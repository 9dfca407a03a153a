"""Data preparation, losses, the trainer and evaluation."""
