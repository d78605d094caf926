"""Graphs as people save and hold them. `loading.load_graph` is the way in."""
