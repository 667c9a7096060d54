//! The network allowlist: which requests may be sent, to which addresses, and with which secret.

mod allowlist;
mod credential;
mod dial;
mod pattern;
#[cfg(test)]
mod tests;
mod validate;

pub use allowlist::{Allowlist, Denial, Destination, Permit};
pub use credential::SecretHeader;
pub use dial::{DEFAULT_API_SERVER_PORT, Dial, NamedBy, OwnApiServer};
pub use validate::validate;

/// Headers that frame or route a request, or that ask a server to act on another method, host or path than the one
/// that was checked.
const HOST_HEADERS: [&str; 21] = [
    "accept-encoding",
    "connection",
    "content-length",
    "expect",
    "forwarded",
    "host",
    "http2-settings",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "x-forwarded-host",
    "x-host",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
    "x-original-url",
    "x-rewrite-url",
];

/// Whether a header is the host's alone to set, so that a guest's is dropped.
pub fn is_host_header(name: &str) -> bool {
    // CGI-style servers read `_` as `-`.
    HOST_HEADERS.contains(&name.to_ascii_lowercase().replace('_', "-").as_str())
}
