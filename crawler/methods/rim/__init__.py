"""Short tours that start from the rim of what is known. See docs/auto.md."""
