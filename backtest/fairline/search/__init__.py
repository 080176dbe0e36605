"""Forecasts as tasks for cores or a cluster, and each grid's choice among its points."""
