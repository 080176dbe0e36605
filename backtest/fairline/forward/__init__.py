"""Real bets: predicted now and settled later, or kept in a log."""
