"""The exact judge of softmax, cross-entropy and their gradients, as programs or functions."""
