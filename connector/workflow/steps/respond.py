"""Respond to Webhook. No request is waiting, so it passes its input on, as it does in n8n after responding."""

from connector.workflow.load.form import Form
from connector.workflow.steps.no_op import NoOp


class RespondToWebhook(NoOp):
    versions = (1, 1.1, 1.2, 1.3, 1.4, 1.5)

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        form.ignore("respondWith", "responseBody", "redirectURL", "payload", "responseDataSource", "inputFieldName")
        form.ignore("options")
        has_second_output = form.flag("enableResponseOutput") or self.version == 1.3
        if has_second_output and any(link.output == 1 for link in form.node.outgoing):
            form.unsupported("", "its Response output is not supported")
