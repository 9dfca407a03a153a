"""Face recognisers, for the identity losses and for evaluation."""
