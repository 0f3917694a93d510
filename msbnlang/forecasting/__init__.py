"""What a network expects in the steps to come, of one unit or of each asset of a fleet."""
