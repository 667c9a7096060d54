//! The host's errors. They are written out, since the generated ones display as they would in a debugger.

/// Why the host did not do what a plugin asked. It displays as its sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The manifest does not grant it. The text names the line that would.
    #[error("{0}")]
    Denied(String),
    /// The request is malformed.
    #[error("{0}")]
    Invalid(String),
    /// A limit of size, count or rate was reached.
    #[error("{0}")]
    Limit(String),
    /// It is allowed, but cannot be done now.
    #[error("{0}")]
    Unavailable(String),
}

/// Why an MCP tool gave no answer. It displays as its sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    /// The manifest does not grant it, or not at this moment.
    #[error("{0}")]
    Denied(String),
    /// Nothing was sent: the child cannot start, or has ended since the last call. The next call starts one.
    #[error("{0}")]
    NotSent(String),
    /// It was sent, and the child hung, ended or broke the protocol. The next call starts another.
    #[error("{0}")]
    Lost(String),
    /// The child answered with a JSON-RPC error.
    #[error("{0}")]
    Rejected(String),
}

#[cfg(test)]
mod tests {
    use super::Error;
    use crate::Context;

    #[test]
    fn an_imports_error_is_reported_as_its_sentence() {
        let denied: Result<(), _> = Err(Error::Denied("add \"x\":\n[state]".into()));
        assert_eq!(
            crate::bindings::report(denied.context("cannot save")),
            Err("cannot save: add \"x\":\n[state]".into())
        );
    }
}
