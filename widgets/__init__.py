"""Qt views. They take values and emit signals."""
