"""The official Python client on httpx2, which it supports in place of the httpx that it installs."""

import httpx2

from benchmarks.contenders import official


class Client(official.Client):
    library = httpx2
