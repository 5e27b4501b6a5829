"""What is kept of events: the database, replays, marks and counts."""
