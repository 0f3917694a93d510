"""The readers of other tools' files, and what all readers share."""
