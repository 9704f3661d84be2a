"""The daily report: pure functions of one camera's readings on one local day."""
