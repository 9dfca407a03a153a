"""Putting a turned head back into its photo."""
