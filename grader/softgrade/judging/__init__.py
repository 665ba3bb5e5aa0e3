"""From a program's output to a verdict on each check."""
