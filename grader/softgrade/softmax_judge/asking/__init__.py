"""How a problem reaches a submission, and how its reply comes back."""
