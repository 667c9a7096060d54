use wasip2::http::types::ErrorCode;

/// Why a request gave no usable answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The host refused it, and logged why. It was not sent.
    #[error("the plugin's manifest does not allow this request")]
    Denied,
    /// The URL or a header is malformed. It was not sent.
    #[error("invalid request: {0}")]
    Invalid(String),
    /// The server could not be reached, so sending it again is safe.
    #[error("could not connect: {0}")]
    NeverSent(String),
    /// The answer came too late. The server may have acted on it.
    #[error("timed out")]
    Timeout,
    /// The response passed its size limit.
    #[error("the response is too large")]
    TooLarge,
    /// From [`Response::success`](super::Response::success).
    #[error("the server answered {0}")]
    Status(u16),
    /// The response is not what was asked for.
    #[error("unexpected response: {0}")]
    Unexpected(String),
    /// The exchange broke. The server may have acted on it.
    #[error("the request failed: {0}")]
    Failed(String),
}

impl From<ErrorCode> for Error {
    fn from(code: ErrorCode) -> Self {
        use ErrorCode::*;
        let never_sent = |why: &str| Self::NeverSent(why.into());
        match code {
            HttpRequestDenied | DestinationIpProhibited => Self::Denied,
            DnsError(_) | DnsTimeout | DestinationNotFound => never_sent("the host name was not found"),
            ConnectionRefused => never_sent("the connection was refused"),
            ConnectionTimeout => never_sent("the connection timed out"),
            DestinationUnavailable | DestinationIpUnroutable => never_sent("the server is unreachable"),
            TlsProtocolError | TlsCertificateError | TlsAlertReceived(_) => never_sent("TLS failed"),
            ConnectionLimitReached => never_sent("too many requests are open"),
            ConnectionReadTimeout | ConnectionWriteTimeout | HttpResponseTimeout => Self::Timeout,
            HttpResponseBodySize(_) => Self::TooLarge,
            InternalError(Some(why)) => Self::Failed(why),
            other => Self::Failed(format!("{other:?}").replace("ErrorCode::", "")),
        }
    }
}
