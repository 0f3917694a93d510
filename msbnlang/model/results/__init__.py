"""What each kind of step returns. Field names are the JSON keys."""
