"""Typed answers: finds the value in an agent's answer that satisfies the caller's JSON Schema."""
