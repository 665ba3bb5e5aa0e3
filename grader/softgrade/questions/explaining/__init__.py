"""Says what is wrong with an answer. Every claim holds on every case that was run."""
