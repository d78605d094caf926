"""Running a method against a source: granting queries, testing stops, and keeping the log."""
