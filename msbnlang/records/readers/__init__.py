"""From each kind of file, or a data frame, to a sheet of texts."""
