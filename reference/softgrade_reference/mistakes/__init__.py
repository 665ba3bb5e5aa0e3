"""Executable models of the mistakes that learners make, each beside its explanation."""
