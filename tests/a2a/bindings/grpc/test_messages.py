from a2a.types import a2a_pb2
from google.protobuf.json_format import MessageToDict
from hypothesis import given
from hypothesis import strategies as st

from connector.net.grpc.messages import from_json, to_json

scalars = st.none() | st.booleans() | st.integers(1 - 2**53, 2**53 - 1) | st.floats(-1e300, 1e300) | st.text()
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=12)


@given(values)
def test_any_data_survives_and_is_spelled_as_protobuf_spells_it(data):
    message = {"role": "ROLE_AGENT", "parts": [{"data": data}, {"raw": "AP8="}], "metadata": {"kept": data}}
    task = {"id": "t1", "status": {"message": message, "timestamp": "2026-01-02T03:04:05.678Z"}}
    written = from_json(a2a_pb2.Task, task)
    assert to_json(written) == task == MessageToDict(written)


def test_a_cards_maps_are_objects():
    card = {"securitySchemes": {"key": {"apiKeySecurityScheme": {"location": "header", "name": "x-key"}}}}
    assert to_json(from_json(a2a_pb2.AgentCard, card)) == card


def test_values_that_json_cannot_spell_do_not_cost_the_answer():
    status = {"state": 99, "timestamp": {"seconds": 1_800_000_000_000}}
    task = a2a_pb2.Task(status=status, metadata={"score": float("nan")})
    assert to_json(task) == {"status": {"state": 99, "timestamp": None}, "metadata": {"score": None}}
