"""A profile read backwards: the API that it describes, as a dialect of the mock."""
