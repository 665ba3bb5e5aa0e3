"""Building and running other people's programs."""
