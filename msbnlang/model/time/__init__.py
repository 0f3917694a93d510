"""Periods, series of rows, and the seasons."""
