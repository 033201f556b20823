"""HTTP Request, against tests/workflow/site.py, whose address takes the place of SITE."""

from tests.workflow.building import CONTINUE, ERROR_OUTPUT, core, in_a_row, side_by_side
from tests.workflow.cases.editing import FILES
from tests.workflow.site import PAGES

ROWS = [{"text": 'a "b" & é+', "list": [1, 2]}, {"text": "c", "list": []}]
TEXT = "={{ $json.text }}"
PAIRS = [{"name": "text", "value": TEXT}, {"name": "list", "value": "={{ $json.list }}"}]
HEADERS = [{"name": "X-Item", "value": "={{ $itemIndex }}"}]
REPLIES = [*(page for page in PAGES if page != "scalars"), "nothing", "moved"]


def echo(name, version=None, **parameters):
    return core("httpRequest", name, version, url="SITE/echo?first=1", **parameters)


def post(name, **parameters):
    return echo(name, **{"method": "POST", "sendBody": True} | parameters)


def get(name, path, settings=None, version=None, **response):
    return core(
        "httpRequest", name, version, settings, url=f"SITE/{path}", options={"response": {"response": response}}
    )


def first(name, path, version=1, **parameters):
    return core("httpRequest", name, version, url=f"SITE/{path}", **parameters)


def query(name, **options):
    return echo(name, sendQuery=True, queryParameters={"parameters": PAIRS}, options=options)


CASES = {
    "requests": (
        side_by_side(
            *(echo(f"Version {version}", version) for version in (3, 4, 4.1, 4.3, 4.4, 4.5)),
            query("Query"),
            query("Brackets", queryParameterArrays="brackets"),
            query("Repeat", queryParameterArrays="repeat"),
            echo("Query as JSON", sendQuery=True, specifyQuery="json", jsonQuery='{"a": {"b": 1}, "on": true}'),
            echo("Headers", sendHeaders=True, headerParameters={"parameters": HEADERS}),
            echo("Headers as JSON", sendHeaders=True, specifyHeaders="json", jsonHeaders='{"X-Kind": "json"}'),
            post("Fields", bodyParameters={"parameters": PAIRS}),
            post("Object", method="PUT", specifyBody="json", jsonBody="={{ {said: $json.text} }}"),
            post("JSON text", method="PATCH", specifyBody="json", jsonBody='=[{"at": {{ $itemIndex }}}]'),
            post("Form", contentType="form-urlencoded", bodyParameters={"parameters": PAIRS[:1]}),
            post("Form text", contentType="form-urlencoded", specifyBody="string", body="a=1&b=2"),
            post("Raw", contentType="raw", rawContentType="text/plain", body=TEXT),
            echo("Delete", method="DELETE", options={"batching": {"batch": {"batchSize": 1, "batchInterval": 1}}}),
        ),
        ROWS,
    ),
    "uploads": (
        side_by_side(
            post("Whole", contentType="binaryData", inputDataFieldName="data"),
            post(
                "Parts",
                contentType="multipart-form-data",
                bodyParameters={
                    "parameters": [
                        {"name": "n", "value": "=é{{ $json.n }}"},
                        {"parameterType": "formBinaryData", "name": "file", "inputDataFieldName": "data"},
                    ]
                },
            ),
            get("Download", "pdf", responseFormat="file", outputPropertyName="report"),
            get("JSON", "object"),
            after=FILES,
        ),
        [{}],
    ),
    "replies": (
        side_by_side(
            *(get(path, path) for path in REPLIES),
            *(get(f"Full {path}", path, fullResponse=True) for path in ("list", "text", "pdf", "nothing")),
            get("As text", "object", responseFormat="text", outputPropertyName="said"),
            get("As JSON", "problem", responseFormat="json"),
            get("As a file", "object", responseFormat="file"),
            get("Never an error", "status/404", neverError=True, fullResponse=True),
            get("Goes on", "status/502", CONTINUE),
            get("Error output", "status/404", ERROR_OUTPUT),
            get("Not JSON", "text", CONTINUE, responseFormat="json"),
            core(
                "httpRequest",
                "Not followed",
                settings=CONTINUE,
                url="SITE/moved",
                options={"redirect": {"redirect": {"followRedirects": False}}},
            ),
        ),
        ROWS[:1],
    ),
    "first versions": (
        side_by_side(
            first("Get", "echo", queryParametersUi={"parameter": PAIRS[:1]}, headerParametersUi={"parameter": HEADERS}),
            first("Post", "echo", requestMethod="POST", bodyParametersUi={"parameter": PAIRS}),
            first("Post JSON", "echo", 2, requestMethod="POST", jsonParameters=True, bodyParametersJson='{"a": 1}'),
            first("Split", "list", options={"splitIntoItems": True}),
            first("Text", "text", responseFormat="string", dataPropertyName="said"),
            first("File", "pdf", responseFormat="file"),
            first("Full", "status/404", options={"fullResponse": True, "ignoreResponseCode": True}),
        ),
        ROWS[:1],
    ),
    "an error status": (in_a_row(get("Fails", "status/500")), ROWS),
    "retry on fail": (
        in_a_row(get("Third try", "flaky/2", {"retryOnFail": True, "waitBetweenTries": 1})),
        ROWS[:1],
    ),
    "too few tries": (
        in_a_row(get("Gives up", "flaky/2", {"retryOnFail": True, "maxTries": 2, "waitBetweenTries": 1})),
        ROWS[:1],
    ),
}
