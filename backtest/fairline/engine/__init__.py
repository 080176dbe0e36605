"""A backtest, from its config to its record."""
