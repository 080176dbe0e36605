"""A first column map for a file in a layout that is not recognised."""
