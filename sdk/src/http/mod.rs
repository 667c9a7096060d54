//! HTTP, to what the manifest's `[[network]]` allows. The host follows no redirect, never retries, and undoes gzip.
//!
//! ```no_run
//! # fn main() -> hermes_plugin::Result<()> {
//! let status: hermes_plugin::Json = hermes_plugin::http::get("https://example.test/status").send()?.success()?.json()?;
//! # Ok(()) }
//! ```

mod error;
mod request;
mod response;

pub use error::Error;
pub use request::{Pending, Request, send_all};
pub use response::{Chunk, Response};

/// A GET request.
pub fn get(url: impl Into<String>) -> Request {
    Request::new("GET", url)
}

/// A POST request.
pub fn post(url: impl Into<String>) -> Request {
    Request::new("POST", url)
}

/// `text` as one path segment or query value.
pub fn encode(text: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    percent_encoding::utf8_percent_encode(text, RESERVED).to_string()
}

/// Waits for `event` until the monotonic `deadline`, and says whether it came.
fn wait(event: &wasip2::io::poll::Pollable, deadline: Option<u64>) -> bool {
    match deadline {
        Some(deadline) => {
            let timer = wasip2::clocks::monotonic_clock::subscribe_instant(deadline);
            wasip2::io::poll::poll(&[event, &timer]).contains(&0)
        }
        None => {
            event.block();
            true
        }
    }
}

fn deadline_after(time: std::time::Duration) -> u64 {
    wasip2::clocks::monotonic_clock::now().saturating_add(time.as_nanos().try_into().unwrap_or(u64::MAX))
}
