"""Reading a logged run back: as tables, as a graph, as files, or as a copy fit to share."""
