"""Compiled arithmetic that knows nothing of learning."""
