"""The experts' prior on graphs: the paper's, and one that is calibrated against the records."""
