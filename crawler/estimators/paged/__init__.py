"""Estimates from paged tours, which never have to read a long list whole. See docs/paging.md."""
