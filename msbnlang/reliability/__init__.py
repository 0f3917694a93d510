"""What drives failure: importance, verdicts, cut sets, ranges and diagnosis."""
