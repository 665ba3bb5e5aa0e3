"""Evidence beyond one grade: fuzzing a submission, and proving a suite against the models."""
