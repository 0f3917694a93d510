"""Parameter EM: expected counts and completed rows from tables, and tables from counts."""
