"""Builds small node descriptions."""

import json

from node_schema import load_directory


def prop(name, type="string", default="", *, show=None, hide=None, send=None, options=None, **keys):
    declared = {"name": name, "displayName": name.title(), "type": type, "default": default, **keys}
    if show or hide:
        declared["displayOptions"] = {"show": show or {}, "hide": hide or {}}
    if send:
        declared["routing"] = {"send": send}
    if options:
        declared["options"] = [one if isinstance(one, dict) else {"name": str(one), "value": one} for one in options]
    return declared


def group(name, *values):
    return {"name": name, "displayName": name.title(), "values": list(values)}


def description(*properties, routing=None, base_url="http://127.0.0.1:9", **keys):
    """A node called `thing` with the one operation `run`."""
    run = {"name": "Run", "value": "run", "routing": routing or {"request": {"url": "/run"}}}
    return {
        "name": "thing",
        "displayName": "Thing",
        "version": 1,
        "requestDefaults": {"baseURL": base_url},
        "properties": [prop("operation", "options", "run", options=[run]), *properties],
        **keys,
    }


def load(directory, declared):
    (directory / "thing.json").write_text(json.dumps(declared))
    [schema] = load_directory(directory)
    return schema


def root_property(name):
    return {"postReceive": [{"type": "rootProperty", "properties": {"property": name}}]}
