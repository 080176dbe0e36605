"""Honest, fast walk-forward backtests for sports betting models."""
