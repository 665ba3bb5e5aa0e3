"""Drafts questions from the instructor's solution."""
