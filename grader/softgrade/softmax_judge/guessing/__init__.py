"""Works out a [functions] table that nobody wrote."""
