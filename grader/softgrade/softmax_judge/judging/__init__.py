"""Decides each check from the replies, and scores them."""
