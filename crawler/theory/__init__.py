"""Exact results, from a whole graph. Code that walks or estimates may not import this."""
