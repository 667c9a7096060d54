use std::time::Duration;

use serde::Serialize;
use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    Fields, FutureIncomingResponse, Method, OutgoingBody, OutgoingRequest, RequestOptions, Scheme,
};

use super::{Error, Response, deadline_after, encode, wait};

const DEFAULT_MAX_BYTES: usize = 16 << 20;

/// A request that is being built.
#[derive(Clone, Debug)]
#[must_use]
pub struct Request {
    method: String,
    url: String,
    headers: Vec<(String, Vec<u8>)>,
    body: Option<Vec<u8>>,
    timeout: Option<Duration>,
    max_bytes: usize,
}

/// A request that is under way. Dropping it abandons it.
pub struct Pending {
    response: FutureIncomingResponse,
    deadline: Option<u64>,
    max_bytes: usize,
}

impl Request {
    /// A request with any method.
    pub fn new(method: &str, url: impl Into<String>) -> Self {
        let (method, url) = (method.into(), url.into());
        Self { method, url, headers: Vec::new(), body: None, timeout: None, max_bytes: DEFAULT_MAX_BYTES }
    }

    /// Adds a query parameter, encoded.
    pub fn query(mut self, name: &str, value: impl ToString) -> Self {
        let separator = if self.url.contains('?') { '&' } else { '?' };
        self.url = format!("{}{separator}{}={}", self.url, encode(name), encode(&value.to_string()));
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into().into_bytes()));
        self
    }

    /// Sets the body.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: Some(body.into()), ..self }
    }

    /// Sets a JSON body and its content type.
    pub fn json(self, value: &impl Serialize) -> Self {
        self.header("content-type", "application/json").body(serde_json::to_vec(value).expect("a JSON value"))
    }

    /// Limits the time for the whole exchange. [`Response::chunk`] has its own limit instead, for streams.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Limits the response's body (16 MiB by default). [`Response::chunk`] is not limited.
    pub fn max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// Sends it, and waits for the response's head.
    pub fn send(self) -> Result<Response, Error> {
        self.start()?.wait()
    }

    /// Sends it without waiting for the response, so that several can be under way.
    pub fn start(mut self) -> Result<Pending, Error> {
        if let Some(body) = &self.body {
            self.headers.push(("content-length".into(), body.len().to_string().into_bytes()));
        }
        let request = self.head()?;
        let outgoing = request.body().expect("the body is taken once");
        let deadline = self.timeout.map(deadline_after);
        // The host's own limit on connecting comes first, so that it can still tell that nothing was sent.
        let options = RequestOptions::new();
        let _ = options.set_connect_timeout(self.timeout.map(|timeout| timeout.mul_f32(0.8).as_nanos() as u64));
        let response = outgoing_handler::handle(request, Some(options))?;
        // A failed write shows, with its cause, in the response.
        let _ = write_body(outgoing, self.body.as_deref().unwrap_or_default(), deadline);
        Ok(Pending { response, deadline, max_bytes: self.max_bytes })
    }

    fn head(&self) -> Result<OutgoingRequest, Error> {
        let invalid = |what: &str| Error::Invalid(format!("malformed {what}"));
        let (scheme, rest) = self.url.split_once("://").ok_or_else(|| invalid("URL"))?;
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let scheme = match scheme.to_ascii_lowercase().as_str() {
            "http" => Scheme::Http,
            "https" => Scheme::Https,
            other => Scheme::Other(other.into()),
        };
        let path = if path.starts_with('/') { path.into() } else { format!("/{path}") };
        let request =
            OutgoingRequest::new(Fields::from_list(&self.headers).map_err(|_| invalid("or forbidden header"))?);
        request.set_method(&Method::Other(self.method.clone())).map_err(|()| invalid("method"))?;
        request.set_scheme(Some(&scheme)).map_err(|()| invalid("scheme"))?;
        request.set_authority(Some(authority)).map_err(|()| invalid("host"))?;
        request.set_path_with_query(Some(&path)).map_err(|()| invalid("path"))?;
        Ok(request)
    }
}

fn write_body(body: OutgoingBody, mut bytes: &[u8], deadline: Option<u64>) -> Option<()> {
    let stream = body.write().ok()?;
    while !bytes.is_empty() {
        wait(&stream.subscribe(), deadline).then_some(())?;
        let room = usize::try_from(stream.check_write().ok()?).unwrap_or(usize::MAX);
        let (now, later) = bytes.split_at(room.min(bytes.len()));
        stream.write(now).ok()?;
        bytes = later;
    }
    drop(stream);
    OutgoingBody::finish(body, None).ok()
}

impl Pending {
    /// Waits for the response's head.
    pub fn wait(self) -> Result<Response, Error> {
        wait(&self.response.subscribe(), self.deadline);
        let incoming = self.response.get().ok_or(Error::Timeout)?.expect("the response is taken once")?;
        Ok(Response::new(incoming, self.deadline, self.max_bytes))
    }
}

/// Sends all requests at once, and gives their responses in the same order.
pub fn send_all(requests: impl IntoIterator<Item = Request>) -> Vec<Result<Response, Error>> {
    let pending: Vec<_> = requests.into_iter().map(Request::start).collect();
    pending.into_iter().map(|pending| pending?.wait()).collect()
}
