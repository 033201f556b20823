"""The name of a job in the store. It is apart from the SQL, so that using it imports no database."""

from typing import NamedTuple


class JobKey(NamedTuple):
    """Names the job that items belong to."""

    id: str
    request: str | None = None
    """A digest of the request. The same id with another digest is a conflict."""
    keep_seconds: float | None = None
    """With it, the job exists from its first item until this long after its last use. Else see `add_job`."""
