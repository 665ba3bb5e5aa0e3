"""Reads files and notebooks as statements, and chooses those to run. It runs none of them."""
