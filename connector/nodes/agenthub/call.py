"""The base class of the node's operations."""

import time
from typing import Any

from connector.a2a.answer.assembly import Assembly
from connector.a2a.answer.formats import answer_json, as_item
from connector.items import Item
from connector.net.grpc.messages import to_json
from connector.nodes.agenthub.broker import Broker
from connector.nodes.base import Call, Context


class BrokerCall(Call):
    """A call to one broker, whose answer has the same form as the `a2a` node's."""

    def __init__(self, context: Context, broker: Broker) -> None:
        super().__init__(context)
        self.parameters = context.parameters
        self.broker = broker
        self.recoveries = 0

    def answer(self, assembly: Assembly, reply: Any) -> Item:
        """`reply` is the broker's task or message that the assembly was made from."""
        response_format, kept = self.options["responseFormat"], self.options["historyLength"]
        result = to_json(reply) if response_format == "full" else {}
        if kept is not None and "history" in result:  # done here, since to the broker a length of 0 means all
            result["history"] = result["history"][-kept:] if kept else []
        shaped = answer_json(assembly, response_format, {"result": result})
        if self.options["includeMetadata"]:
            shaped["metadata"] = {
                "endpoint": self.broker.name,
                "protocolVersion": None,
                "binding": "grpc",
                "attempts": self.retry.attempts,
                "recoveries": self.recoveries,
                "durationMs": round((time.monotonic() - self.retry.began) * 1000),
                "agent": assembly.metadata,
            }
        return as_item(shaped)
