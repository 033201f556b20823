"""The database for all that must outlive the process: SQLite or PostgreSQL, with encrypted values."""
