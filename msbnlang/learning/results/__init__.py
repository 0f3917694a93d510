"""The account of a learned network, and its summary."""
