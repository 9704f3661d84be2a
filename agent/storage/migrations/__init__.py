"""Alembic migrations, applied when the daemon starts."""
