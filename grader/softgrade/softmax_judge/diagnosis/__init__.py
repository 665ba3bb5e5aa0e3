"""Names mistakes from behaviour alone. Nothing here changes a score."""
