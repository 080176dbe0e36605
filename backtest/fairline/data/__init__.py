"""From files to `Matches`: `reading` makes cells, `sources` rows, and `cleaning` checks them."""
