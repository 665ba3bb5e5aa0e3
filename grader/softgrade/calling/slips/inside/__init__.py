"""The search for a slip runs in the student's sandbox, on their Python."""
