"""Finds an agent's card and an endpoint that works, and caches both."""
