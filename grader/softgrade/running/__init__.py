"""Builds and runs other people's programs."""
