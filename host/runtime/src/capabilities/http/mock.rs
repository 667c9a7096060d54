//! Lets `hermes-wasm test` answer requests in the network's place, after policy has judged and completed them.

use wasmtime_wasi_http::Error;

use crate::plugin::Plugin;

/// A request as it would have left.
#[allow(missing_docs)]
pub struct MockRequest {
    pub method: String,
    pub url: String,
    /// With lower-case names, and with the bound secret if there is one.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

/// What the server would have answered.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct MockResponse {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

/// Gives no response to refuse the connection.
pub(super) type Mock = Box<dyn Fn(MockRequest) -> Option<MockResponse> + Send + Sync>;

impl Plugin {
    /// From now on `mock` gets every request, and the network none.
    pub fn mock_network(&self, mock: impl Fn(MockRequest) -> Option<MockResponse> + Send + Sync + 'static) {
        self.sender.mock.get_or_init(|| Box::new(mock));
    }
}

pub(super) fn answer(mock: &Mock, request: &reqwest::Request) -> Result<reqwest::Response, Error> {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let answer = mock(MockRequest {
        method: request.method().to_string(),
        url: request.url().to_string(),
        headers: request.headers().iter().map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect(),
        body: text(request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default()),
    });
    let MockResponse { status, headers, body } = answer.ok_or(Error::ConnectionRefused)?;
    let head = http::Response::builder().status(status);
    let head = headers.into_iter().fold(head, |head, (name, value)| head.header(name, value));
    Ok(head.body(body).map_err(|_| Error::HttpProtocolError)?.into())
}
