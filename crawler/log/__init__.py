"""The database of runs: every answer, request and step."""
