// Evaluates expressions with the installed n8n's own library, in the workflow that recorded.py describes.
// Reads {about, data, expressions} from standard input, and writes a list of cases.

const { Workflow } = require("n8n-workflow");

const { about, data, expressions } = JSON.parse(require("fs").readFileSync(0, "utf8"));
const { name, timezone, chain, presentButNeverRun } = about.workflow;
const [first, previous, current] = chain;
const description = { properties: [], inputs: ["main"], outputs: ["main"] };
const to = (node) => ({ main: [[{ node, type: "main", index: 0 }]] });

const workflow = new Workflow({
  name,
  nodes: [...chain, ...presentButNeverRun].map((name) => ({ name, type: "step", typeVersion: 1, parameters: {} })),
  connections: { [first]: to(previous), [previous]: to(current) },
  nodeTypes: { getByNameAndVersion: () => ({ description }) },
  settings: { timezone },
});

function evaluated(expression) {
  const items = structuredClone(data);
  const run = (node, source) => [{ source, data: { main: [items[node]] } }];
  const runData = { [first]: run(first, []), [previous]: run(previous, [{ previousNode: first }]) };
  const input = items[previous].map((item, index) => ({ ...item, pairedItem: { item: index } }));
  const source = { main: [{ previousNode: previous }] };
  const execution = { node: workflow.getNode(current), data: { main: [input] }, source };
  const results = { resultData: { runData } };
  return workflow.expression.getParameterValue(expression, results, 0, 0, current, input, "manual", {}, execution);
}

function caseOf(expression) {
  try {
    const value = evaluated(expression);
    return value === undefined ? { value: null, type: "undefined" } : { value: JSON.parse(JSON.stringify(value)) };
  } catch {
    return { error: true };
  }
}

process.stdout.write(JSON.stringify(expressions.map((expression) => ({ expression, ...caseOf(expression) }))));
