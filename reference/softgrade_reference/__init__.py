"""Holds what is true: the protocol, the right answers, and models of the wrong ones."""
