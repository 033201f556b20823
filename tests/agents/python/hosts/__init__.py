"""Agents on the cloud vendors' server packages. Importing this keeps the vendors' libraries off the network."""

import os
import sys

for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_")) or name.upper().endswith("_PROXY")]:
    del os.environ[name]
os.environ |= {"HOME": os.getcwd(), "AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}  # noqa: PTH109
os.environ["GCE_METADATA_IP"] = os.environ["GCE_METADATA_HOST"] = "127.0.0.1:0"


def refuse_connections(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError("This agent only listens")


sys.addaudithook(refuse_connections)
