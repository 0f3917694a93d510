"""Former places of some modules, until their importers have moved."""
