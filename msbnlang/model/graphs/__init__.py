"""Walks over graphs, hypertrees, and what makes a sectioned network legal."""
