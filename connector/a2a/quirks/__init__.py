"""Workarounds for single SDKs, frameworks and hosts. Each names the one that needs it. There is no I/O here."""
