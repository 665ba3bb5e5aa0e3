"""Judges any function of arrays, by a key that is made from the instructor's solution."""
