"""A network in another tool's format: names that it accepts, and notes that give ours back."""
