"""The rows of a sheet that are no records."""
