//! The requests that a connector makes.

use std::time::Duration;

use hermes_plugin::http::{self, Request, Response};
use hermes_plugin::{Deadline, Json, json};

use super::links::Link;
use crate::protocol::issuer::Issuer;
use crate::protocol::signal::Refusal;

/// Servers read the version before the `+`. It is that of the connector whose protocol this one follows.
const CONNECTOR: &str = "wakeshift-hermes/2026.11.11.0749+hermes-wasm hermes";
const MAX_BYTES: usize = 1 << 20;
const MAX_POLL_BYTES: usize = 8 << 20;

/// Between the tries for a key or a redemption.
pub const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_millis(1500)];

pub fn keys(issuer: &Issuer, deadline: Deadline) -> Request {
    http::get(format!("{issuer}/oauth/jwks")).max_bytes(MAX_BYTES).timeout(deadline.left().min(Duration::from_secs(5)))
}

pub fn redeem(url: &str, body: &Json, deadline: Deadline) -> Request {
    identified(http::post(url)).json(body).timeout(deadline.left().min(Duration::from_secs(10)))
}

pub fn stream(link: &Link) -> Request {
    on_link("GET", "?format=sse", link).header("accept", "text/event-stream").timeout(Duration::from_secs(30))
}

pub fn poll(link: &Link, wait: Duration) -> Request {
    let request = on_link("GET", &format!("/poll?wait={}ms", wait.as_millis()), link);
    request.timeout(wait + Duration::from_secs(10)).max_bytes(MAX_POLL_BYTES)
}

pub fn acknowledge(link: &Link, ids: &[String]) -> Request {
    on_link("POST", "/ack", link).json(&json!({"delivery_ids": ids})).timeout(Duration::from_secs(5))
}

/// The response if it is a success, else what the server said.
pub fn accepted(response: Response) -> Result<Response, Refusal> {
    if (200..300).contains(&response.status) {
        return Ok(response);
    }
    let (status, retry_after) = (response.status, response.header("retry-after").map(String::from));
    Err(Refusal::new(status, retry_after.as_deref(), &response.text().unwrap_or_default()))
}

fn on_link(method: &str, rest: &str, link: &Link) -> Request {
    let token = link.issuer.token_in(&link.url).unwrap_or_default();
    let request = Request::new(method, format!("{}/v1/stream{rest}", link.issuer));
    identified(request).header("authorization", format!("Bearer {token}")).header("user-agent", "wakeshift-hermes/1")
}

fn identified(request: Request) -> Request {
    request.header("x-wakeshift-connector", CONNECTOR).max_bytes(MAX_BYTES)
}
