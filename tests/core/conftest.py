from tests.support.calling import agent, call, dead_url, start  # noqa: F401
