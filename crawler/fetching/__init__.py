"""Paging, pacing, retries and request counts, once, above all oracles."""
