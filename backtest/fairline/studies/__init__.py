"""In-sample regression studies: `fairline fit`."""
