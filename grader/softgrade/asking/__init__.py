"""How a question reaches a submission, and how its reply comes back."""
