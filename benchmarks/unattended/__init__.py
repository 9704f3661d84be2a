"""Long runs of the whole daemon against a real Mosquitto. Each prints its figures and fails if a promise is broken."""
