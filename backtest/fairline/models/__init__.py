"""Forecasting models: one file a family, each a thin class over kernels."""
