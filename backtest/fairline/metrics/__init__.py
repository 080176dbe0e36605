"""Scores, calibration, returns and inference."""
