//! Protocol 1.0 on a2a-rs: JSON-RPC, HTTP+JSON and gRPC, on free loopback ports until standard input closes.

mod behaviour;

use std::collections::HashMap;
use std::io::{Read, stdin};
use std::sync::Arc;

use a2a::AgentCard;
use a2a_grpc::GrpcHandler;
use a2a_pb::proto::a2a_service_server::A2aServiceServer;
use a2a_server::agent_card::agent_card_router;
use a2a_server::jsonrpc::jsonrpc_router;
use a2a_server::rest::rest_router;
use a2a_server::{
    DefaultRequestHandler, HttpPushSender, HttpPushSenderConfig, InMemoryPushConfigStore, InMemoryTaskStore,
    StaticAgentCard,
};
use axum::extract::Query;
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde_json::{Value, from_value, json};
use tokio::net::TcpListener;
use tonic::transport::{Server, server::TcpIncoming};

fn card(name: &str, endpoints: &Value, tenant: Option<&str>) -> AgentCard {
    let interfaces = [("jsonrpc", "JSONRPC"), ("rest", "HTTP+JSON"), ("grpc", "GRPC")].map(|(key, binding)| {
        json!({"url": endpoints[key], "protocolBinding": binding, "protocolVersion": "1.0", "tenant": tenant})
    });
    let modes = ["text/plain", "application/json", "application/octet-stream"];
    let extensions = json!([{"uri": "urn:test:one"}, {"uri": "urn:test:two"}]);
    from_value(json!({
        "name": name,
        "description": "Acts out the behaviour that a message's first word names. Grüße!",
        "version": "1.0.0",
        "supportedInterfaces": interfaces,
        "capabilities": {"streaming": true, "pushNotifications": true, "extendedAgentCard": true, "extensions": extensions},
        "defaultInputModes": modes,
        "defaultOutputModes": modes,
        "skills": [{"id": "echo", "name": "Echo", "description": "Sends the message back.", "tags": ["test"]}],
    }))
    .unwrap()
}

async fn runs(Query(query): Query<HashMap<String, String>>) -> Json<usize> {
    Json(behaviour::RUNS.lock().unwrap().iter().filter(|text| **text == query["text"]).count())
}

async fn listen() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").await.unwrap()
}

fn url_of(listener: &TcpListener) -> String {
    format!("http://{}", listener.local_addr().unwrap())
}

fn serve(listener: TcpListener, routes: Router) {
    tokio::spawn(axum::serve(listener.tap_io(|socket| socket.set_nodelay(true).unwrap()), routes).into_future());
}

#[tokio::main]
async fn main() {
    let (main, cardless, grpc) = (listen().await, listen().await, listen().await);
    let url = url_of(&main);
    let endpoints = json!({"jsonrpc": format!("{url}/"), "rest": format!("{url}/rest"), "grpc": url_of(&grpc)});
    let card_route = |tenant| agent_card_router(Arc::new(StaticAgentCard::new(card("Test agent", &endpoints, tenant))));

    let to_loopback = HttpPushSenderConfig { validate_urls: false, ..Default::default() };
    let extended = card("Test agent, extended", &endpoints, None);
    let handler = Arc::new(
        DefaultRequestHandler::new(behaviour::Executor, InMemoryTaskStore::new())
            .with_capabilities(extended.capabilities.clone())
            .with_push_notifications(InMemoryPushConfigStore::new(), HttpPushSender::new(Some(to_loopback)))
            .with_extended_agent_card(extended),
    );
    let routes = jsonrpc_router(handler.clone()).nest("/rest", rest_router(handler.clone())).route("/runs", get(runs));

    println!("{}", json!({"url": url, "cardless_url": url_of(&cardless), "endpoints": endpoints, "keys": null}));
    serve(main, routes.clone().merge(card_route(None)).nest("/acme", card_route(Some("acme"))));
    serve(cardless, routes);
    let service = A2aServiceServer::new(GrpcHandler::new(handler));
    tokio::spawn(Server::builder().serve_with_incoming(service, TcpIncoming::from(grpc).with_nodelay(Some(true))));
    stdin().read_to_end(&mut Vec::new()).unwrap();
}
