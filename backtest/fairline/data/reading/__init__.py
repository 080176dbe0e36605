"""From bytes to cells, numbers and dates."""
