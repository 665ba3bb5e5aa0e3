"""Working out a [functions] table that nobody wrote."""
