"""The A2A protocol. Its versions and bindings are known only here."""
