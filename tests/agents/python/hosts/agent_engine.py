"""Vertex AI Agent Engine's A2A template, with its routes under /a2a."""

import asyncio

import vertexai
from a2a.types import AgentSkill
from google.auth.credentials import AnonymousCredentials
from hosting import serve
from sdk_1_0 import Executor
from starlette.applications import Starlette
from vertexai.agent_engines.templates.a2a import A2aAgent, create_agent_card

vertexai.init(project="test", location="us-central1", credentials=AnonymousCredentials())
skill = AgentSkill(id="test", name="Test", description="Acts on its first word", tags=["test"])
card = create_agent_card("Test agent", "For tests", [skill], streaming=True)
agent = A2aAgent(agent_card=card, agent_executor_builder=Executor)
agent.set_up()
agent.agent_card.supported_interfaces[0].url = "http://front.invalid/a2a"  # the test's front puts its own URL here

asyncio.run(serve(Starlette(routes=agent.rest_routes)))
