"""Credentials, and how they are added to a request."""
