"""What a probabilistic safety assessment adds to gates: expressions, deviates and event trees."""
