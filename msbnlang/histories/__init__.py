"""From registers, logs and lives to a row for each asset and period."""
