"""How names, states, gates and chances are spelled, matched and put into words."""
