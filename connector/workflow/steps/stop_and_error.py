"""Stop and Error."""

from connector.errors import ConnectorError, invalid
from connector.workflow.load.form import Form
from connector.workflow.run.node_run import Turn
from connector.workflow.steps.base import Step
from connector.workflow.steps.shared.casts import as_object, as_string

_HINT = "The workflow itself raised this error."


class StopAndError(Step):
    def __init__(self, form: Form) -> None:
        super().__init__(form)
        form.ignore("errorMessage", "errorObject")
        self._kind = form.choice("errorType", "errorMessage", "errorObject")
        self._error = form.required(self._kind)

    async def run(self, turn: Turn) -> None:
        if self._kind == "errorMessage":
            raise ConnectorError("workflow_failed", await turn.at(0).text(self._error), _HINT)
        try:
            error = as_object(await turn.at(0).value(self._error))
        except ValueError:
            raise invalid(self._error.path, "is not a JSON object") from None
        words = error.get("message") or error.get("description") or error.get("error") or error
        raise ConnectorError("workflow_failed", as_string(words), _HINT, details=error)
