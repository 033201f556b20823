"""A small A2A 1.0 agent for trying the connector. It needs no key, model or extra."""
