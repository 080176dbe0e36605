"""What is known when: decisions, and the walk that shows a model only their past."""
