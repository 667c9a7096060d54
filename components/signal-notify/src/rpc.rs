//! signal-cli's JSON-RPC `send`, whose failures come with HTTP 200.

use hermes_plugin::{Json, Result, bail, json};
use serde::Deserialize;

/// The call that sends `message`. `recipient` is a number, a UUID, or Hermes's `group:ID`.
pub fn request(account: &str, recipient: &str, message: &str, epoch_ms: u128) -> Json {
    let mut params = json!({"account": account, "message": message});
    match recipient.strip_prefix("group:") {
        Some(group) => params["groupId"] = json!(group),
        None => params["recipient"] = json!([recipient]),
    }
    json!({"jsonrpc": "2.0", "method": "send", "id": format!("signal_notify_{epoch_ms}"), "params": params})
}

/// signal-cli's answer.
#[derive(Debug, Deserialize)]
pub struct Answer {
    result: Option<Json>,
    error: Option<Fault>,
}

#[derive(Debug, Deserialize)]
struct Fault {
    code: i64,
    message: String,
    #[serde(default)]
    data: Json,
}

impl Answer {
    /// Fails, with the cause, unless the text went out. For a group, reaching one member is enough.
    pub fn check(&self) -> Result<()> {
        match (&self.error, &self.result) {
            (Some(Fault { code, message, data }), _) => match explain(&outcomes(&data["response"])) {
                Some(cause) => bail!("signal-cli error {code}: {cause}"),
                None => bail!("signal-cli error {code}: {message}"),
            },
            (None, Some(result)) => match explain(&outcomes(result)) {
                Some(cause) => bail!("signal-cli error: {cause}"),
                None => Ok(()),
            },
            (None, None) => bail!("the answer is not signal-cli's: check SIGNAL_HTTP_URL"),
        }
    }
}

fn outcomes(response: &Json) -> Vec<&str> {
    response["results"].as_array().into_iter().flatten().filter_map(|result| result["type"].as_str()).collect()
}

fn explain(outcomes: &[&str]) -> Option<String> {
    let failure = outcomes.first().filter(|_| !outcomes.contains(&"SUCCESS"))?;
    let meaning = match *failure {
        "UNREGISTERED_FAILURE" => "the recipient is not on Signal, or the number lacks its + and country code",
        "IDENTITY_FAILURE" => "the recipient's safety number changed, and signal-cli does not trust the new one",
        "RATE_LIMIT_FAILURE" => "Signal is limiting this account",
        "NETWORK_FAILURE" => "signal-cli cannot reach Signal",
        _ => "the text was not delivered",
    };
    Some(format!("{meaning} ({failure})"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(answer: Json) -> Result<(), String> {
        serde_json::from_value::<Answer>(answer).unwrap().check().map_err(|error| error.to_string())
    }

    fn results(types: &[&str]) -> Json {
        json!({"results": types.iter().map(|name| json!({"type": name})).collect::<Json>()})
    }

    #[test]
    fn a_group_is_addressed_by_its_id() {
        let params = |recipient| request("+1", recipient, "Hi", 7)["params"].clone();
        assert_eq!(params("group:a+b="), json!({"account": "+1", "groupId": "a+b=", "message": "Hi"}));
        assert_eq!(params("+2"), json!({"account": "+1", "recipient": ["+2"], "message": "Hi"}));
    }

    #[test]
    fn a_text_is_sent_if_anybody_got_it() {
        assert_eq!(check(json!({"result": results(&["NETWORK_FAILURE", "SUCCESS"])})), Ok(()));
        assert_eq!(check(json!({"result": {"timestamp": 1}})), Ok(()));
        assert!(check(json!({"result": results(&["NETWORK_FAILURE"])})).unwrap_err().contains("cannot reach Signal"));
    }

    #[test]
    fn an_error_names_its_cause() {
        let error = |data| check(json!({"error": {"code": -1, "message": "No.", "data": data}})).unwrap_err();
        assert_eq!(error(Json::Null), "signal-cli error -1: No.");
        assert!(error(json!({"response": results(&["UNREGISTERED_FAILURE"])})).contains("country code"));
        assert!(check(json!({"status": "ok"})).unwrap_err().contains("SIGNAL_HTTP_URL"));
    }
}
