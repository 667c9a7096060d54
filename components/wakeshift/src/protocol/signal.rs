//! What a server's frames and refusals tell a listener to do.

use std::time::Duration;

use super::delivery::Delivery;
use super::issuer::Issuer;
use super::json::Object;

const LONGEST_RETRY_AFTER: u64 = 120;

/// How a connection ended.
#[derive(Debug, PartialEq, Eq)]
pub enum Signal {
    /// In good order. Connect again.
    Reconnect,
    /// In a failure. Connect again, but not before this time has passed.
    Retry(Duration),
    /// Streams do not get through. Poll instead.
    FallBack,
    /// The link is over.
    Gone,
    /// Another listener has taken over.
    Replaced,
    /// The server wants a newer connector.
    Outdated,
}

impl Signal {
    /// A failure that names no time.
    pub const FAILED: Self = Self::Retry(Duration::ZERO);
}

/// An answer that is no success.
#[derive(Debug)]
pub struct Refusal {
    /// The HTTP status.
    pub status: u16,
    /// The server's error code. A proxy's answer has none.
    pub code: String,
    /// The server's own words.
    pub message: String,
    retry_after: Duration,
}

impl Refusal {
    /// Reads an answer's status, `Retry-After` and body.
    pub fn new(status: u16, retry_after: Option<&str>, body: &str) -> Self {
        let error = Object::parse(body).unwrap_or_default().object("error");
        let [code, message] = ["code", "message"].map(|key| error.text(key).unwrap_or_default());
        let seconds = retry_after.and_then(|text| text.trim().parse().ok()).unwrap_or(0);
        Self { status, code, message, retry_after: Duration::from_secs(LONGEST_RETRY_AFTER.min(seconds)) }
    }

    /// What it means for the link.
    pub fn signal(&self) -> Signal {
        match (self.status, self.code.as_str()) {
            (401, "invalid_link" | "link_expired") | (401 | 403 | 404, "link_revoked") | (410, _) => Signal::Gone,
            (409, _) => Signal::Replaced,
            (426, _) | (_, "update_required") => Signal::Outdated,
            (429 | 503, _) => Signal::Retry(self.retry_after),
            _ => Signal::FAILED,
        }
    }
}

/// One event of a stream.
#[derive(Debug, PartialEq, Eq)]
pub enum Frame {
    /// A message.
    Delivery(Delivery),
    /// The link to use from now on.
    Rotate(String),
    /// The stream's last word.
    Closed(Signal),
}

impl Frame {
    /// Reads an event with that `event:` name. `None` for one that means nothing to a connector.
    pub fn parse(name: &str, data: &str, issuer: &Issuer) -> Option<Self> {
        let frame = Object::parse(data)?;
        match frame.text("type").as_deref().unwrap_or(name) {
            "event" => Delivery::parse(&frame).map(Self::Delivery),
            "hub.rotate" => next_link(&frame, issuer).map(Self::Rotate),
            "hub.closed" => Some(Self::Closed(match frame.text("reason").unwrap_or_default().as_str() {
                "revoked" | "expired" | "forgotten" | "removed" | "unsubscribed" | "closed" | "ttl" | "once" => {
                    Signal::Gone
                }
                "replaced" => Signal::Replaced,
                "update_required" => Signal::Outdated,
                _ => Signal::Reconnect,
            })),
            _ => None,
        }
    }

    /// Reads the answer to a poll. The rotation comes first, since it cannot be had again.
    pub fn all_in(answer: &str, issuer: &Issuer) -> Option<Vec<Self>> {
        let answer = Object::parse(answer)?;
        let deliveries: Vec<Object> = answer.get("deliveries").unwrap_or_default();
        let rotation = next_link(&answer.object("rotate"), issuer).map(Self::Rotate);
        Some(rotation.into_iter().chain(deliveries.iter().filter_map(Delivery::parse).map(Self::Delivery)).collect())
    }
}

fn next_link(rotation: &Object, issuer: &Issuer) -> Option<String> {
    let link = rotation.text("url").or_else(|| Some(issuer.link_for(&rotation.text("link")?)))?;
    issuer.token_in(&link).map(|_| link)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(name: &str, data: &str) -> Option<Frame> {
        Frame::parse(name, data, &Issuer::parse("https://hub.test").unwrap())
    }

    #[test]
    fn only_the_server_itself_can_end_a_link() {
        let signal = |status, code| Refusal::new(status, None, &format!(r#"{{"error":{{"code":"{code}"}}}}"#)).signal();
        assert_eq!(signal(401, "link_expired"), Signal::Gone);
        assert_eq!(signal(404, "link_revoked"), Signal::Gone);
        assert_eq!(signal(404, "not_found"), Signal::FAILED);
        assert_eq!(Refusal::new(401, None, "<html>Sign in to the Wi-Fi</html>").signal(), Signal::FAILED);
    }

    #[test]
    fn retry_after_is_capped() {
        let signal = |header| Refusal::new(503, Some(header), "").signal();
        assert_eq!(["7", "9999", "soon"].map(signal), [7, 120, 0].map(|s| Signal::Retry(Duration::from_secs(s))));
    }

    #[test]
    fn the_json_type_counts_before_the_events_name() {
        assert_eq!(frame("event", r#"{"type":"hub.closed","reason":"once"}"#), Some(Frame::Closed(Signal::Gone)));
        assert_eq!(frame("hub.closed", r#"{"reason":"restarting"}"#), Some(Frame::Closed(Signal::Reconnect)));
        assert_eq!(frame("hub.closed", r#"{"type":"hub.future"}"#), None);
        assert_eq!(frame("event", "{"), None);
    }

    #[test]
    fn a_rotation_stays_on_the_same_server() {
        let link = "wss://hub.test/v1/stream?link=b";
        assert_eq!(frame("hub.rotate", r#"{"link":"b"}"#), Some(Frame::Rotate(link.into())));
        assert_eq!(frame("hub.rotate", r#"{"link":"b","url":"wss://other.test/v1/stream?link=b"}"#), None);
    }
}
