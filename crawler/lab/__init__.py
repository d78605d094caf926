"""Studies: many crawls of a known graph hidden behind an oracle, scored against the truth."""
