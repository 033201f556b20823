//! What the agent does, as A2A 1.0 JSON. `tests/support/agents.py` lists the behaviours.

use std::sync::Mutex;
use std::time::Duration;

use a2a::{A2AError, Part, StreamResponse, new_message_id};
use a2a_server::{AgentExecutor, ExecutorContext};
use futures::stream::{self, BoxStream, StreamExt};
use serde_json::{Value, from_value, json};

pub static RUNS: Mutex<Vec<String>> = Mutex::new(Vec::new());

type Events = BoxStream<'static, Result<StreamResponse, A2AError>>;
/// An event, and the seconds to wait before it.
type Step = (f64, Value);

pub struct Executor;

impl AgentExecutor for Executor {
    fn execute(&self, turn: ExecutorContext) -> Events {
        let message = json!(turn.message);
        let parts = &message["parts"];
        let text: String = parts.as_array().unwrap().iter().filter_map(|part| part["text"].as_str()).collect();
        RUNS.lock().unwrap().push(text.clone());
        let words: Vec<&str> = text.split_whitespace().collect();
        let answers_question = turn.stored_task.as_ref().is_some_and(|task| task.status.message.is_some());
        let whole = |part: Value| vec![(0.0, chunk(&turn, json!([part]), false, true))];
        let mut end = status(&turn, "COMPLETED", None);
        let work = match words[..] {
            _ if answers_question => whole(json!({"text": format!("Sunny in {text}")})),
            ["message", ..] => return play(vec![(0.0, json!({"message": reply(&turn, parts.clone())}))]),
            ["raise", name, ..] => return stream::iter([Err(error(name))]).boxed(),
            ["stream", count, pause, ..] => counting(&turn, count.parse().unwrap(), pause.parse().unwrap()),
            ["work", seconds, ..] => vec![(seconds.parse().unwrap(), whole(json!({"text": "done"})).remove(0).1)],
            ["hang", ..] => vec![(86400.0, end.clone())],
            ["ask", ..] => {
                end = status(&turn, "INPUT_REQUIRED", Some("Which city?"));
                vec![]
            }
            ["fail", ..] => {
                end = status(&turn, "FAILED", Some("The agent gave up."));
                vec![]
            }
            ["file", ..] => {
                let file = Part::raw((0..=255).collect());
                whole(json!(file.with_filename("bytes.bin").with_media_type("application/octet-stream")))
            }
            ["inspect", ..] => {
                let tenant = turn.tenant.clone().unwrap_or_default();
                whole(json!({"data": {"parts": parts, "extensions": extensions(&turn), "tenant": tenant}}))
            }
            _ => vec![(0.0, chunk(&turn, parts.clone(), false, true))],
        };
        let mut steps = vec![(0.0, status(&turn, "WORKING", None))];
        if !answers_question {
            let status = json!({"state": "TASK_STATE_SUBMITTED"});
            let task = json!({"id": turn.task_id, "contextId": turn.context_id, "status": status, "history": [message]});
            steps.insert(0, (0.0, json!({"task": task})));
        }
        play([steps, work, vec![(0.0, end)]].concat())
    }

    fn cancel(&self, turn: ExecutorContext) -> Events {
        play(vec![(0.0, status(&turn, "CANCELED", None))])
    }
}

fn play(steps: Vec<Step>) -> Events {
    let after_pause = async |(seconds, event): Step| {
        tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
        Ok(from_value(event).unwrap())
    };
    stream::iter(steps).then(after_pause).boxed()
}

fn counting(turn: &ExecutorContext, count: usize, pause: f64) -> Vec<Step> {
    let step = |index| (pause, chunk(turn, json!([{"text": format!("{index} ")}]), index > 0, index == count - 1));
    (0..count).map(step).collect()
}

fn error(name: &str) -> A2AError {
    match name {
        "UnsupportedOperation" => A2AError::unsupported_operation("The agent raised this."),
        _ => A2AError::invalid_request("The agent raised this."),
    }
}

/// The SDK passes on the header as it came.
fn extensions(turn: &ExecutorContext) -> Vec<&str> {
    let headers = turn.service_params.get("a2a-extensions").into_iter().flatten();
    headers.flat_map(|header| header.split(',')).map(str::trim).collect()
}

fn reply(turn: &ExecutorContext, parts: Value) -> Value {
    json!({"messageId": new_message_id(), "role": "ROLE_AGENT", "contextId": turn.context_id, "parts": parts})
}

fn status(turn: &ExecutorContext, state: &str, text: Option<&str>) -> Value {
    let message = text.map(|text| reply(turn, json!([{"text": text}])));
    let status = json!({"state": format!("TASK_STATE_{state}"), "message": message});
    json!({"statusUpdate": {"taskId": turn.task_id, "contextId": turn.context_id, "status": status}})
}

fn chunk(turn: &ExecutorContext, parts: Value, append: bool, last: bool) -> Value {
    json!({"artifactUpdate": {
        "taskId": turn.task_id,
        "contextId": turn.context_id,
        "artifact": {"artifactId": "answer", "parts": parts},
        "append": append,
        "lastChunk": last,
    }})
}
