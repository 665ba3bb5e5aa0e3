"""Grades a class's submissions, here or on a cluster, and keeps each result in the folder."""
