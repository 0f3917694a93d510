"""What is to be learned: as the user states it, and then as arrays."""
