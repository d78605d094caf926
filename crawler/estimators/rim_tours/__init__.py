"""Estimates from tours that start at the rim of what is known. See docs/auto.md."""
