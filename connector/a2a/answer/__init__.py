"""Builds the answer from an agent's events and tasks. There is no I/O here."""
