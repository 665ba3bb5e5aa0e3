"""Grades a class, from the download to the gradebook."""
