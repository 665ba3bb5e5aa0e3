"""Holds executable models of the mistakes that learners make, each beside its explanation."""
