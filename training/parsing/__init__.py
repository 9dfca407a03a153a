"""Training the head parser on masks that a teacher model labels."""
