//! Hands a text to signal-cli.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use hermes_plugin::{Context, Deadline, Result, http, log, secrets, settings};

use crate::rpc;

/// For all attempts together, and within a hook's deadline.
const TIMEOUT: Duration = Duration::from_secs(20);

/// Long enough for a daemon that is restarting, and short enough for Hermes's exit to wait for.
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];

/// Sends `message`. Only what never left is tried again, so that no text arrives twice.
pub fn send(message: &str) -> Result<()> {
    let url = secrets::require("SIGNAL_HTTP_URL")?;
    let account = secrets::require("SIGNAL_ACCOUNT")?;
    let epoch_ms = SystemTime::now().duration_since(UNIX_EPOCH)?.as_millis();
    let call = rpc::request(account.trim(), recipient()?.trim(), message, epoch_ms);
    let request = http::post(format!("{}/api/v1/rpc", url.trim().trim_end_matches('/'))).json(&call);

    let deadline = Deadline::after(TIMEOUT);
    let mut response = Err(http::Error::Timeout);
    for () in deadline.tries(RETRY_PAUSES) {
        if let Err(error @ http::Error::NeverSent(_)) = &response {
            log::info(format_args!("{error}; trying again"));
        }
        response = request.clone().timeout(deadline.left()).send();
        if !matches!(response, Err(http::Error::NeverSent(_))) {
            break;
        }
    }
    response.and_then(|response| response.success()?.json::<rpc::Answer>()).context("send failed")?.check()
}

fn recipient() -> Result<String> {
    match settings::get::<Option<String>>("recipient")?.filter(|recipient| !recipient.trim().is_empty()) {
        Some(recipient) => Ok(recipient),
        None => secrets::get("SIGNAL_HOME_CHANNEL")?.context("neither recipient nor SIGNAL_HOME_CHANNEL is set"),
    }
}
