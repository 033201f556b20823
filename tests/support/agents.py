"""Agents built on the real SDKs, each in its own environment and process.

    agent = shared_agent("python-1.0")      # installed and started on first use, stopped at exit
    with own_agent("python-0.3") as agent:  # a fresh one, stopped at the end of the block
        text = unique("work 0.5")
        ...                                 # send `text` to agent.url
        assert agent.runs(text) == 1

`SDKS` has the names; a test needs the `marker` of the one it uses. The message's first word chooses what the
agent does, and words after the arguments are ignored:

    stream N PAUSE   one artifact in N chunks, "0 ", "1 " and so on, each after PAUSE seconds
    ask              asks "Which city?"; the answer X, sent to the same task, gets "Sunny in X"
    work SECONDS     works that long, then answers "done"
    hang             works until it is cancelled
    fail             fails with "The agent gave up."
    raise NAME       raises the SDK's error class NAME before its first event (Python 0.3 and 1.0; in Go, Java
                     and Rust, NAME is UnsupportedOperation or InvalidRequest)
    message          sends the parts back in a bare message (on 0.1, in the last status)
    file             answers with bytes.bin, which holds the bytes 0 to 255
    inspect          answers with the data {parts, extensions, tenant}: what reached the agent's own code
    anything else    sends the text, data and files back unchanged, as one artifact

All stream and push. From 0.2 the extended card is named "Test agent, extended". From 0.3 the card declares the
extensions urn:test:one and urn:test:two. On 1.0 the card under `url + "/acme"` names the tenant "acme". Where
the SDK signs cards, the one under `url + "/secured"` asks for a key in X-Agent-Key, or for OAuth; neither is checked.

`FRAMEWORKS` has more names, for agents that a framework serves. They act as tests/agents/python/frameworks says.
"""

import atexit
import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen
from uuid import uuid4

from tests.support.builds import BUILDS, QUICK_JVM, built
from tests.support.paths import CACHE, ROOT, UV


@dataclass(frozen=True)
class Sdk:
    language: str
    version: str
    """Of the protocol."""
    bindings: tuple[str, ...]
    packages: tuple[str, ...] = ()
    """Empty for a compiled agent, whose build file names them."""

    @property
    def marker(self):
        return "compiled" if self.language in BUILDS else {"javascript": "node"}.get(self.language)


_ALL = ("jsonrpc", "rest", "grpc")
SDKS = {
    "python-1.0": Sdk("python", "1.0", _ALL, ("a2a-sdk[http-server,grpc,signing]==1.4.1", "uvicorn")),
    "python-0.3": Sdk("python", "0.3", _ALL, ("a2a-sdk[http-server,grpc,signing]==0.3.26", "uvicorn")),
    "python-0.2": Sdk("python", "0.2", _ALL[:1], ("a2a-sdk==0.2.5", "uvicorn")),
    "python-0.1": Sdk("python", "0.1", _ALL[:1], ("agent2agent-server==0.0.7", "uvicorn")),
    "js-1.0": Sdk("javascript", "1.0", _ALL[:2], ("@a2a-js/sdk@1.3.0", "express@5")),
    "js-0.3": Sdk("javascript", "0.3", _ALL[:2], ("@a2a-js/sdk@0.3.14", "express@5")),
    "go-1.0": Sdk("go", "1.0", _ALL),
    "go-0.3": Sdk("go", "0.3", ("jsonrpc", "grpc")),
    "java-0.3": Sdk("java", "0.3", _ALL[:2]),
    "rust-1.0": Sdk("rust", "1.0", _ALL),
}
FRAMEWORKS = {
    "ag2": ("ag2[a2a]==1.2.1", "a2a-sdk[http-server]==1.4.1"),
    "agent-framework": (
        "agent-framework-a2a==1.0.0b261112",
        "agent-framework-core==1.26.0",
        "a2a-sdk[http-server]==1.4.1",
    ),
    "agno": ("agno[a2a,os]==3.1.10", "a2a-sdk==0.3.26"),
    "fasta2a": ("fasta2a==2.1.1", "pydantic-ai-slim==2.82.0"),
    "google-adk": ("google-adk[a2a]==2.17.1", "a2a-sdk==1.4.1"),
    "langgraph": ("langgraph-api==0.16.7", "langgraph-runtime-inmem==0.36.7", "langgraph==1.3.6"),
    "python-a2a": ("python-a2a==0.5.10", "starlette"),
    "strands": ("strands-agents[a2a]==1.70.0", "a2a-sdk==0.3.26"),
}
HOSTS = {
    "agentcore": ("bedrock-agentcore[a2a-v1]==1.25.0", "a2a-sdk[grpc,signing]==1.4.1"),
    "agent-engine": ("google-cloud-aiplatform==2.13.0", "a2a-sdk[http-server,signing]==1.4.1"),
}
"""The cloud vendors' own server packages, around the SDK agents' behaviour."""


@dataclass(frozen=True)
class Agent:
    url: str
    """Serves the card, which lists every binding."""
    cardless_url: str
    """The same agent on a port that serves no card."""
    endpoints: dict[str, str] | None
    """An SDK's, by binding."""
    keys: dict | None
    """The JWK set that checks the card's signature, where the SDK can sign."""

    def runs(self, text):
        """How many messages with exactly this text the agent has run."""
        with urlopen(f"{self.url}/runs?{urlencode({'text': text})}", timeout=60) as response:
            return json.load(response)


def unique(text):
    """The text with a last word of its own, so that `runs` counts one test's messages alone."""
    return f"{text} {uuid4().hex}"


_KEEPING_BYTECODE = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # compiling an SDK takes longer than running it
_shared = ExitStack()
atexit.register(_shared.close)


@cache
def shared_agent(name):
    return _shared.enter_context(own_agent(name))


@contextmanager
def own_agent(name):
    language, packages, program = _recipe(name)
    environment = built(language) if language in BUILDS else installed(name, language, packages)
    # Node looks for packages above a program's own folder, so the programs run from a copy inside the environment.
    with tempfile.TemporaryDirectory(dir=environment) as folder, Path(folder, "log").open("wb") as log:
        shutil.copytree(ROOT / "tests" / "agents" / language, folder, dirs_exist_ok=True)
        command = _command(language, environment, program)
        # An agent also exits when its standard input closes, so it never outlives a test run that was killed.
        with subprocess.Popen(
            command, cwd=folder, env=_KEEPING_BYTECODE, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
        ) as process:
            try:
                greeting = process.stdout.readline()
                assert greeting, f"{name} did not start"
                agent = Agent(**json.loads(greeting))
                agent.runs("")  # returns once the server answers
            except (AssertionError, OSError) as error:
                error.add_note(Path(log.name).read_text())
                raise
            else:
                yield agent
            finally:
                process.kill()


def _command(language, environment, program):
    return {
        "python": [environment / "bin" / "python", "-m", program],
        "javascript": ["node", f"{program}.mjs"],
        "go": [environment / "bin" / program],
        "java": ["java", QUICK_JVM, "-jar", environment / "target" / "quarkus-app" / "quarkus-run.jar"],
        "rust": [environment / "target" / "debug" / "agent"],
    }[language]


def _recipe(name):
    """An agent's language, packages and program."""
    if sdk := SDKS.get(name):
        return sdk.language, sdk.packages, f"sdk_{sdk.version.replace('.', '_')}"
    if name in HOSTS:
        return "python", (*HOSTS[name], "uvicorn"), f"hosts.{name.replace('-', '_')}"
    return "python", (*FRAMEWORKS[name], "uvicorn"), f"frameworks.{name.replace('-', '_')}"


def installed(name, language, packages):
    digest = hashlib.sha256(repr((packages, sys.version, sys.base_prefix)).encode()).hexdigest()[:10]
    environment = CACHE / "agents" / f"{name}-{digest}"
    environment.parent.mkdir(parents=True, exist_ok=True)
    with (environment.parent / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (environment / "installed").exists():
            shutil.rmtree(environment, ignore_errors=True)
            environment.mkdir()
            _install(language, packages, environment)
            (environment / "installed").touch()
    return environment


def _install(language, packages, environment):
    if language == "python":
        commands = [
            [UV, "venv", "--quiet", "--python", sys.executable, environment],
            [UV, "pip", "install", "--quiet", "--python", environment, *packages],
        ]
    else:
        commands = [["npm", "install", "--prefix", environment, "--no-package-lock", "--no-audit", *packages]]
    for command in commands:
        subprocess.run(command, cwd=environment, check=True)
