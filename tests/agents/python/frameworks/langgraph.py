"""A graph behind the LangGraph server, with the settings of `langgraph dev`."""

import asyncio
import json
import os

from hosting import URL, serve
from uvicorn.importer import import_from_string

ASSISTANT = "fd238eb7-ab9f-578c-83b2-cf96df4460ab"  # the server derives it from the graph's name

os.environ |= {
    "LANGSERVE_GRAPHS": json.dumps({"scripted": "frameworks.langgraph_graph:graph"}),
    "LANGGRAPH_API_URL": URL,
    "LANGGRAPH_RUNTIME_EDITION": "inmem",
    "LANGGRAPH_DISABLE_FILE_PERSISTENCE": "true",
    "LANGSMITH_LANGGRAPH_API_VARIANT": "local_dev",
    "LANGSMITH_TRACING": "false",
    "MIGRATIONS_PATH": "__inmem",
    "DATABASE_URI": ":memory:",
    "REDIS_URI": "fake",
}
asyncio.run(serve(import_from_string("langgraph_api.server:app"), path=f"/a2a/{ASSISTANT}"))
