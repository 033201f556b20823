"""Sends one message to an agent, at most once."""
