"""The item loop that runs every call, with its jobs and idempotency keys."""
