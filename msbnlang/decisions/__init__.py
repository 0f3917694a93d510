"""Which actions to take within a budget, and what they are worth."""
