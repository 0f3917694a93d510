"""Exact inference by binary decision diagrams, for fault trees too wide for a junction tree."""
