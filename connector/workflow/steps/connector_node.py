"""The connector's own nodes, and its users'. They run in the executor, as they do for every other caller."""

from collections.abc import Mapping
from typing import Any, ClassVar

from connector.core.jobs import DEFAULT_CONCURRENCY, Job, Outcome
from connector.errors import ConnectorError, error_json, invalid
from connector.expressions.template import expressions_in, is_expression
from connector.expressions.values import encode
from connector.net.auth.credentials import Credential
from connector.workflow.load.form import Form, Value
from connector.workflow.run.node_run import Current, Turn
from connector.workflow.steps.base import Step
from node_schema import NodeSchema, Operation, ParameterError
from node_schema.parameters import OPTIONS
from node_schema.visibility import narrowed

_SERVICE_CREDENTIAL = "a2aConnectorApi"
"""How n8n reaches the service. Here there is nothing in between."""


class ConnectorNode(Step):
    calls_out = True
    job_settings: ClassVar[dict[str, Any]] = {"concurrency": DEFAULT_CONCURRENCY}

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        self._schema = self.schema(form)
        _refuse_unknown_names(form, self._schema)
        saved = self.saved(form)
        try:
            operation = self._schema.operation(saved.get("resource"), saved.get("operation"))
        except ParameterError as error:
            for path, problem in error.problems:
                form.unsupported(path, problem)
            return
        visible = {name: saved[name] for name in _visible_names(operation, saved) if name in saved}
        chosen = {"resource": operation.resource, "operation": operation.operation}
        self._parameters = Value(visible | chosen, "")
        form.check_expressions(self._parameters)
        self._check_constants(form)
        with form.setup.findings.caught(form.node.name):
            self._credential = self.credential(form, operation)

    def schema(self, form: Form) -> NodeSchema:
        return form.setup.executor.registry.schema(form.node.type.partition(".")[2])

    def saved(self, form: Form) -> Mapping[str, Any]:
        return form.node.parameters

    def credential(self, form: Form, operation: Operation) -> Credential | None:
        """The exported node has a selector for it. A workflow written by hand may simply list one."""
        required = next((use["name"] for use in operation.credentials if use.get("required")), None)
        choice = form.fixed("credentialType", "") or ("stored" if "credential" in form else required)
        if choice == "stored":
            return form.setup.keyring.find(form.fixed("credential", ""), self._schema)
        listed, prefix = form.node.credentials, f"a2aConnector_{self._schema.name}_"
        if f"{prefix}{choice}" in listed:
            return form.setup.keyring.find(listed[f"{prefix}{choice}"], self._schema, choice)
        others = [kind for kind in listed if kind != _SERVICE_CREDENTIAL and not kind.startswith(prefix)]
        if len(others) > 1 or (not others and choice not in (None, "none")):
            raise invalid("", f"needs one credential, but lists {len(others)}")
        return form.setup.keyring.find(listed[others[0]], self._schema, others[0]) if others else None

    def failure_json(self, error: ConnectorError) -> Any:
        return error_json(error)

    def _check_constants(self, form: Form) -> None:
        """A wrong value is found now, and not after an earlier node has sent its message."""
        saved = self._parameters.saved
        unknown_yet = {_parameter_of(path) for path, _ in expressions_in(saved)}
        try:
            self._schema.resolve(saved, saved=True)
        except ParameterError as error:
            for path, problem in error.problems:
                if _parameter_of(path) not in unknown_yet:
                    form.invalid(path, problem)

    async def run(self, turn: Turn) -> None:
        parameters = [await self._evaluated(current) async for current in turn.each()]
        outcomes = [Outcome([], one) if isinstance(one, ConnectorError) else None for one in parameters]
        async for last in turn.tries():
            await self._call_unsettled(turn, parameters, outcomes)
            failures = [outcome for outcome in outcomes if outcome and outcome.error]
            if last or not any(map(_may_repeat, failures)) or not (turn.continues or all(map(_may_repeat, failures))):
                break
        ended = [(turn.at(index), one.items, one.error) for index, one in enumerate(outcomes) if one]
        turn.give_results(ended, self.failure_json)

    async def _evaluated(self, current: Current) -> dict[str, Any] | ConnectorError:
        """Once for all tries, and for every item before the first is sent."""
        try:
            parameters: dict[str, Any] = await current.value(self._parameters)
        except ConnectorError as error:
            if not current.turn.continues or error.code == "unsupported":
                raise current.blame(error) from None
            return error
        current.turn.history.count_bytes(len(encode(parameters)))
        return parameters

    async def _call_unsettled(self, turn: Turn, parameters: list[Any], outcomes: list[Outcome | None]) -> None:
        due = [index for index, outcome in enumerate(outcomes) if outcome is None or _may_repeat(outcome)]
        job = Job(
            self._schema.name,
            [parameters[index] for index in due],
            [turn.input[index].item for index in due],
            self._credential,
            continue_on_fail=turn.continues,
            saved=True,
            **self.job_settings,
        )
        turn.history.writes += len(due)  # until the outcomes say otherwise
        for index, outcome in zip(due, await turn.executor.outcomes(job), strict=True):
            outcomes[index] = outcome or outcomes[index]
            turn.history.writes -= not (outcome and outcome.sent)


def _may_repeat(outcome: Outcome) -> bool:
    return bool(outcome.error and outcome.error.retryable and not outcome.sent)


def _refuse_unknown_names(form: Form, schema: NodeSchema) -> None:
    """What another operation declares is merely hidden. What none declares, nobody would act on."""
    form.ignore("credentialType", "credential", *(one["name"] for one in schema.json["properties"]))
    if not is_expression(form.node.parameters.get(OPTIONS)):
        form.group(OPTIONS).ignore(*(name for one in schema.operations.values() for name in one.option_names))


def _visible_names(operation: Operation, saved: Mapping[str, Any]) -> list[str]:
    """An expression in a hidden parameter is never evaluated."""
    switches = {one["name"]: saved.get(one["name"], one["default"]) for one in operation.declared}
    known = {name: value for name, value in switches.items() if isinstance(value, bool)}
    return [one["name"] for one in narrowed(operation.declared, known)]


def _parameter_of(path: str) -> tuple[str, ...]:
    names = path.replace("[", ".").split(".")
    return tuple(names[: 2 if names[0] == OPTIONS else 1])
