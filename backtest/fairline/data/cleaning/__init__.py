"""The rules that the rows and prices of every source go through."""
