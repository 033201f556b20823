"""Writes what real n8n gives for the cases: `python -m tests.workflow.record`, after `scripts/install-n8n`."""

import asyncio
import json
import tempfile
from pathlib import Path

from tests.support.n8n import running_n8n
from tests.workflow.cases import CASES
from tests.workflow.comparing import RECORDING, in_n8n


def write(outcomes):
    def lines(outcome):
        return ",\n".join(f"  {json.dumps(node)}: {json.dumps(items)}" for node, items in outcome.items())

    cases = ",\n".join(f" {json.dumps(name)}: {{\n{lines(outcome)}\n }}" for name, outcome in outcomes.items())
    RECORDING.write_text(f"{{\n{cases}\n}}\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, running_n8n(Path(folder)) as n8n:
        write({name: asyncio.run(in_n8n(n8n, name)) for name in CASES})
