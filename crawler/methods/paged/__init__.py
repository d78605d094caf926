"""Paged tours: the default walk on a source that pages, counts or batches. See docs/paging.md."""
