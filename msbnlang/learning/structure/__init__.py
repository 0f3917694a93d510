"""Scores of families on completed rows, and the searches for a graph that scores well."""
