"""Compiled arithmetic that knows nothing of learning: hashes, bit sets, counts and log-gamma."""
