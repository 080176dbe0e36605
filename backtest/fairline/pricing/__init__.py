"""Distributions of outcomes, a model's or the market's, and the prices that they give."""
