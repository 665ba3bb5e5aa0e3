"""Turns an instructor's solution into a config and a key."""
