"""Reads who is in a class and what they handed in: downloads, rosters, and how they match."""
