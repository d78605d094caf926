"""Subgraph samplers. Each is a walk that uses only what a user's own walk is given."""
