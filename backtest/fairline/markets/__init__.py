"""What can be bet on, in which sports, and how each bet is settled."""
