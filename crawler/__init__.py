"""Estimate a network from its neighbour lists."""
