"""One file for each publisher or layout."""
