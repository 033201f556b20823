"""Helpers that several steps use: conditions, field paths and type conversions."""
