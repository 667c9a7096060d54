//! A response on its way in: unpacked, limited in size and pace, and rid of bound secrets.

use std::time::Duration;

use bytes::Bytes;
use futures::{TryStreamExt, stream};
use hermes_wasm_policy::redact::{self, Redactor};
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use http::{HeaderMap, HeaderValue};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;
use wasmtime_wasi_http::{Error, WasiBody};

use super::sender::Timeouts;

/// The most bytes of one response that a guest gets, counted after gzip is undone.
const MAX_RESPONSE_BYTES: u64 = 128 << 20;

/// Reads a body, and fails where it grows too large or falls silent.
pub(super) struct Reader {
    response: reqwest::Response,
    max_bytes: u64,
    read_bytes: u64,
    patience: Duration,
}

impl Reader {
    pub fn new(response: reqwest::Response, max_bytes: u64, timeouts: Timeouts) -> Result<Self, Error> {
        if response.content_length().is_some_and(|length| length > max_bytes) {
            return Err(Error::HttpResponseBodySize(Some(max_bytes)));
        }
        Ok(Self { response, max_bytes, read_bytes: 0, patience: timeouts.between_bytes })
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        let chunk = timeout(self.patience, self.response.chunk()).await.map_err(|_| Error::ConnectionReadTimeout)?;
        let chunk = chunk.map_err(|_| Error::HttpResponseIncomplete)?;
        self.read_bytes += chunk.as_ref().map_or(0, Bytes::len) as u64;
        if self.read_bytes > self.max_bytes {
            return Err(Error::HttpResponseBodySize(Some(self.max_bytes)));
        }
        Ok(chunk)
    }
}

/// The body that a guest reads.
struct GuestBody {
    reader: Reader,
    /// Follows the secrets that this server has been given from chunk to chunk.
    entrusted: Option<redact::Stream>,
    /// Any other is replaced only within a chunk: holding back its start would let this server guess it.
    bound: Redactor,
    _slot: OwnedSemaphorePermit,
}

impl GuestBody {
    async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        let chunk = match (self.reader.next().await?, &mut self.entrusted) {
            (Some(chunk), Some(entrusted)) => Some(entrusted.push(&chunk).into()),
            (Some(chunk), None) => Some(chunk),
            (None, _) => return Ok(self.entrusted.take().map(|entrusted| entrusted.finish().into())),
        };
        Ok(chunk.map(|chunk| if self.bound.finds(&chunk) { self.bound.bytes(&chunk).into() } else { chunk }))
    }
}

/// The response as a guest may see it. `slot` is given back when its body ends or is dropped.
pub(super) fn for_guest(
    mut answer: reqwest::Response,
    entrusted: &Redactor,
    bound: &Redactor,
    timeouts: Timeouts,
    slot: OwnedSemaphorePermit,
) -> Result<http::Response<WasiBody>, Error> {
    let (status, mut headers) = (answer.status(), std::mem::take(answer.headers_mut()));
    // gzip is undone by now. Any other coding was not asked for, and could hide an echo.
    if !entrusted.is_empty() && headers.get_all(CONTENT_ENCODING).iter().any(|coding| coding != "identity") {
        return Err(Error::HttpResponseContentCoding(None));
    }
    if !bound.is_empty() {
        redact_headers(&mut headers, bound);
    }
    let body = GuestBody {
        reader: Reader::new(answer, MAX_RESPONSE_BYTES, timeouts)?,
        entrusted: (!entrusted.is_empty()).then(|| entrusted.stream()),
        bound: bound.clone(),
        _slot: slot,
    };
    let chunks = stream::try_unfold(body, async |mut body| Ok(body.next().await?.map(|chunk| (chunk, body))));
    let frames = chunks.try_filter(|chunk| std::future::ready(!chunk.is_empty())).map_ok(Frame::data);
    let mut response = http::Response::new(StreamBody::new(frames).boxed_unsync());
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    Ok(response)
}

fn redact_headers(headers: &mut HeaderMap, bound: &Redactor) {
    // Redaction may change the body's length.
    headers.remove(CONTENT_LENGTH);
    for value in headers.values_mut().filter(|value| bound.finds(value.as_bytes())) {
        *value = HeaderValue::try_from(bound.bytes(value.as_bytes())).unwrap_or(HeaderValue::from_static(""));
    }
}
