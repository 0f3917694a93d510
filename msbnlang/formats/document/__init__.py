"""Our own JSON: its layout, and a network as its keys."""
