"""A run's record, and the scores, returns and verdicts that follow from it alone."""
