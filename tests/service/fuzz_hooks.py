"""Loaded by the schemathesis process that test_openapi.py starts."""

import itertools
import json
import os

import schemathesis

from tests.service.steering import impatient, steered

TARGETS = json.loads(os.environ["FUZZ_TARGETS"])
_KNOWN_IDS = itertools.cycle([True, True, False])


@schemathesis.hook
def before_call(context, case, kwargs):
    case.body = body = steered(case.body, TARGETS, ids=next(_KNOWN_IDS))
    if not isinstance(body, dict):
        return
    if isinstance(body.get("parameters"), dict):
        body["parameters"] = impatient(body["parameters"])
    elif case.path.count("/") == 5 or case.path == "/v1/doctor":
        case.body = impatient(body)
    if case.path.startswith(("/v1/nodes/a2a/transfer", "/v1/nodes/a2a/account")):
        case.body.setdefault("credential", "my-credential")
