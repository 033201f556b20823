"""Helpers that several steps use: conditions and type conversions."""
