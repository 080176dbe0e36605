"""Unplayed matches: predicted now, and settled later."""
