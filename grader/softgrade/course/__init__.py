"""Makes what a course gives out: starter repositories and autograders."""
