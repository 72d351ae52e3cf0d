"""Declare trials, run those that are not yet stored, and store them."""
