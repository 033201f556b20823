"""The ways in which the store fails. Callers see each as a 503, or as a refusal to start."""

from connector.errors import ConnectorError
from connector.store.config import KEY_VARIABLE


class Unavailable(ConnectorError):
    """The database cannot be read or written now: its disk is full, or it is down or read-only."""

    def __init__(self, error: Exception | str, *, may_have_committed: bool = False) -> None:
        # Only the driver's first line: the lines after it can quote a row.
        self.reason = " ".join(str(getattr(error, "orig", error)).partition("\n")[0].split())
        self.may_have_committed = may_have_committed
        cause = f"The connector's database cannot be used: {self.reason}"
        super().__init__("unreachable", cause, "Check the database, its disk, and --database-url or --data-dir.")


class UnusableFolder(Unavailable):
    """The data folder cannot be made, read or written."""


class WrongKey(ConnectorError):
    """The encryption key is missing, or is not the store's."""

    def __init__(self) -> None:
        super().__init__(
            "conflict",
            "The store is encrypted with a key that this process does not have",
            f"Set {KEY_VARIABLE} to that key. Unless one was given, it is the file executions/key in the data folder "
            "of the first process that used this database.",
        )


class LeaseLost(ConnectorError):
    """Another process has taken an item over, because this one seemed dead."""

    def __init__(self) -> None:
        cause = "Another process took this call over, because this one was silent for too long"
        super().__init__("unreachable", cause, "Call again with the same key.")
