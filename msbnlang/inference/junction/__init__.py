"""The linked junction forest: how it is built, and the messages that pass through it."""
