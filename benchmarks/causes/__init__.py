"""Whether `assess` names the right cause, on synthetic logs and on real records."""
