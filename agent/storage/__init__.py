"""What is stored: the SQLite database and the pictures."""
