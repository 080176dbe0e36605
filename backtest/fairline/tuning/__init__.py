"""Fitting the constants of `state_space` to a league's training seasons."""
