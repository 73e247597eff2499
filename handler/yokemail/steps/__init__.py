"""The steps of a tick, in the order that tick.py calls them."""
