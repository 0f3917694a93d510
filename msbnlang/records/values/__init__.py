"""From a column's texts to states, readings and times."""
