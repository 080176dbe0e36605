"""Finished work: how it is shown, saved, opened again and compared."""
