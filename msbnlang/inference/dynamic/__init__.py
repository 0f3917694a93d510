"""Networks with earlier copies of their variables, as Markov chains."""
