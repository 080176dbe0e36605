"""`fairline audit`: the search for look-ahead."""
