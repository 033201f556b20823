"""Runs code from a cloud vendor's library, which is slow to import and may block on the network."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from connector.errors import ConnectorError, missing_extra
from connector.net.faults import Fault, excerpt

T = TypeVar("T")


async def in_thread(credential_type: str, work: Callable[[], T]) -> T:
    """`work` imports the library itself. The extra that has it is named like the credential type."""
    try:
        return await asyncio.to_thread(work)
    except ImportError:
        raise missing_extra(credential_type, f"This {credential_type} credential") from None
    except ConnectorError:
        raise
    except Exception as error:  # each library has its own classes, and passes on those of its HTTP client
        cause = f"Signing in with the {credential_type} credential failed: {excerpt(str(error))}"
        raise Fault("remote_auth", cause, "Give the credential its keys, or give this machine an identity.") from None
