"""From a config and a hand-in to one frozen result."""
