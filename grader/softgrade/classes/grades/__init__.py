"""Makes each student's one final grade from a result and the staff's decisions."""
