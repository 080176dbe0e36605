"""The tables, figures and page of team ratings."""
