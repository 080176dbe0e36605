"""Team ratings and rankings: `fairline ratings`."""
