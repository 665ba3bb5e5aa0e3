"""Writes the pages on which the staff see a class."""
