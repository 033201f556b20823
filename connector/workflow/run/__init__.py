"""Runs a checked workflow, node by node."""
