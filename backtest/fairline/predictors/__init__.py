"""Pre-match features, each computed from the history known at the decision."""
