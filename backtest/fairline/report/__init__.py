"""Figures, pages and terminal tables, drawn from saved results alone."""
