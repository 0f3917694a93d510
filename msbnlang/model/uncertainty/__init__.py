"""Resamples of the records, the networks that they give, and the intervals drawn from those."""
