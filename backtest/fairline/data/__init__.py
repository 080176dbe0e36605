"""Sources, each read into one validated table of matches and one of quotes."""
