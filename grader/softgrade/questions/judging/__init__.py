"""Puts the key's cases to a hand-in, and holds each response against the key."""
