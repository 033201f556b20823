"""The keys under which the application stores what its handlers need."""

from aiohttp import web

from connector.core.executor import Executor
from connector.service.settings import Settings

EXECUTOR = web.AppKey("executor", Executor)
SETTINGS = web.AppKey("settings", Settings)
