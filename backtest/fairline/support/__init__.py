"""Plumbing with no betting in it."""
