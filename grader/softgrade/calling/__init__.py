"""Loads a hand-in's Python, makes calls in it, and brings back arrays or a reason."""
