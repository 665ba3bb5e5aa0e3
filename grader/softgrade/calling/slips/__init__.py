"""Finds the line of a student's mistake, as the line of a small edit that mends it."""
