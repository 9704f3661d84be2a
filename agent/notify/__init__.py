"""Messages to a phone, through Apprise."""
