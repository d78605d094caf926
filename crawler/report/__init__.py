"""A logged run as one HTML page, and the page's plots as functions."""
