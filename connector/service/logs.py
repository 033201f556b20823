"""The log: one JSON object a line, on standard error."""

import logging
import traceback
from datetime import UTC, datetime
from typing import Any

import orjson

logger = logging.getLogger("connector.service")


def log_event(event: str, fields: dict[str, Any]) -> None:
    if logger.isEnabledFor(logging.INFO):  # `logger.info` would also walk the stack for a place that is never shown
        logger.handle(logger.makeRecord(logger.name, logging.INFO, "", 0, event, (), None, extra={"fields": fields}))


def configure_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=max(logging.getLevelName(level.upper()), logging.WARNING), handlers=[handler], force=True)
    logging.getLogger("connector").setLevel(level.upper())
    logging.captureWarnings(True)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {"time": datetime.fromtimestamp(record.created, UTC), "level": record.levelname.lower()}
        if fields := getattr(record, "fields", None):
            line |= {"event": record.msg, **fields}
        else:
            line |= {"logger": record.name, "message": record.getMessage().encode(errors="replace").decode()}
        if record.exc_info and record.exc_info[0]:
            # An exception's own text may quote a message or a secret, so only its kind and place are logged.
            kind, _, frames = record.exc_info
            line |= {"exception": kind.__name__, "traceback": "".join(traceback.format_tb(frames))}
        return orjson.dumps(line, option=orjson.OPT_UTC_Z).decode()
