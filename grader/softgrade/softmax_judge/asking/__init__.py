"""Carries a problem to a submission, and its reply back."""
