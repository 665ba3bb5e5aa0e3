"""Grades a hand-in by a config, and gives one frozen result."""
