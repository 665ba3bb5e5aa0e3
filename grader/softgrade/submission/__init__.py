"""Reads a submission, and finds the program in it."""
