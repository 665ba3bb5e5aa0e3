"""From replies to a verdict on each check, and a score."""
