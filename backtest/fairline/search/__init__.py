"""Grids: each point's trial, and the choice among points season by season."""
