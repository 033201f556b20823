"""Reads workflow JSON and checks it before anything runs."""
