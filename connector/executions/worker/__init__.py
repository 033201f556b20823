"""Runs stored executions in this process, and takes over those of workers that have died."""
