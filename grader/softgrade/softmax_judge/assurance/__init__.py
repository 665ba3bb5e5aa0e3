"""Gathers evidence beyond one grade, by fuzzing and by proving a suite against the models."""
