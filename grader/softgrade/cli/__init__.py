"""Holds the command line. Each command imports what it needs when it is run."""
