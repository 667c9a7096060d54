//! `wasi:http`: every request is held against the allowlist, and leaves through the one [`Sender`].

mod connect;
mod download;
mod link;
mod mock;
mod response;
mod sender;

use std::sync::Arc;

use bytes::Bytes;
use hermes_wasm_policy::network::{Denial, Permit, is_host_header};
use http::header::{ACCEPT_ENCODING, CONTENT_LENGTH, RANGE};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use url::Url;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

pub use self::download::download;
pub(crate) use self::link::add_to_linker;
pub use self::mock::{MockRequest, MockResponse};
pub(crate) use self::sender::Sender;
use self::sender::{Failure, Timeouts};
use crate::activity::Kind;
use crate::call::Call;

/// The most requests of one instance that are under way, or whose responses are still open.
const MAX_IN_FLIGHT: usize = 256;
/// The most bytes of request bodies that one instance has under way.
const MAX_UPLOAD_BYTES: usize = 32 << 20;

type Completion = Box<dyn Future<Output = Result<(), Error>> + Send>;

/// One instance's way to the network.
pub(crate) struct Hooks {
    /// The call in progress. Outside a call nothing is sent.
    pub call: Option<Call>,
    in_flight: Arc<Semaphore>,
    upload_bytes: Arc<Semaphore>,
}

impl Default for Hooks {
    fn default() -> Self {
        let budget = |size| Arc::new(Semaphore::new(size));
        Self { call: None, in_flight: budget(MAX_IN_FLIGHT), upload_bytes: budget(MAX_UPLOAD_BYTES) }
    }
}

impl Hooks {
    /// Whether a request is under way, or a response is open.
    pub fn has_open_requests(&self) -> bool {
        self.in_flight.available_permits() < MAX_IN_FLIGHT
    }
}

impl WasiHttpHooks for Hooks {
    fn set_host_header(&mut self) -> bool {
        false
    }

    // The store owns both this future and the response's body, so dropping it closes their connection.
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Completion,
    ) -> Box<dyn Future<Output = Result<(http::Response<WasiBody>, Completion), Error>> + Send> {
        let (call, upload_bytes) = (self.call.clone(), self.upload_bytes.clone());
        let slot = self.in_flight.clone().try_acquire_owned();
        let timeouts = Timeouts::from(options.unwrap_or_default());
        Box::new(async move {
            let call = call.ok_or(Error::HttpRequestDenied)?;
            let slot = slot.map_err(|_| Error::ConnectionLimitReached)?;
            let response = exchange(&call, request, timeouts, &upload_bytes, slot).await?;
            Ok((response, Box::new(async { Ok(()) }) as Completion))
        })
    }
}

async fn exchange(
    call: &Call,
    request: http::Request<WasiBody>,
    timeouts: Timeouts,
    upload_bytes: &Semaphore,
    slot: OwnedSemaphorePermit,
) -> Result<http::Response<WasiBody>, Error> {
    let deny = |denial: Denial| {
        call.deny(denial.detail, denial.remedy);
        Error::HttpRequestDenied
    };
    let grants = call.grants().await.map_err(|_| Error::ConfigurationError)?;
    let (head, body) = request.into_parts();
    let target = head.uri.to_string();
    let url = Url::parse(&target).map_err(|_| Error::HttpRequestUriInvalid)?;
    let permit = grants.allowlist.check(head.method.as_str(), &url).map_err(deny)?;

    let (body, _reserved) = collect(body, upload_bytes).await?;
    let header_bytes = head.headers.iter().flat_map(|(name, value)| [name.as_ref(), value.as_bytes()]);
    header_bytes.chain([target.as_bytes(), &body]).try_for_each(|part| permit.scan(part)).map_err(deny)?;

    let mut request = reqwest::Request::new(head.method.clone(), url);
    *request.headers_mut() = headers_to_send(&head.headers, &permit)?;
    if matches!(head.method, Method::POST | Method::PUT | Method::PATCH) {
        request.headers_mut().insert(CONTENT_LENGTH, body.len().into());
    }
    *request.body_mut() = Some(body.into());

    call.record(Kind::Request, &permit.summary);
    if let Some(credential) = permit.credential {
        call.record(Kind::Secret, &format!("{} on {}", credential.secret, permit.summary));
    }
    match call.plugin.sender.send(request, permit.dial, timeouts).await {
        Ok(answer) => response::for_guest(answer, permit.entrusted, grants.allowlist.bound_secrets(), timeouts, slot),
        Err(Failure::OutOfReach(reason)) => {
            Err(deny(Denial { detail: format!("{}: {reason}", permit.summary), remedy: None }))
        }
        Err(Failure::Transport(code)) => Err(code),
    }
}

/// Reads a request's body whole, so that none of it leaves before all of it is scanned.
async fn collect(mut body: WasiBody, budget: &Semaphore) -> Result<(Bytes, impl Sized), Error> {
    let too_large = || Error::HttpRequestBodySize(Some(MAX_UPLOAD_BYTES as u64));
    let reserve = |size: usize| budget.try_acquire_many(size.try_into().ok()?).ok();
    let (mut bytes, mut reserved) = (Vec::new(), reserve(0).ok_or_else(too_large)?);
    while let Some(frame) = body.frame().await {
        if let Some(data) = frame?.data_ref() {
            reserved.merge(reserve(data.len()).ok_or_else(too_large)?);
            bytes.extend_from_slice(data);
        }
    }
    Ok((bytes.into(), reserved))
}

fn headers_to_send(from_guest: &HeaderMap, permit: &Permit) -> Result<HeaderMap, Error> {
    let allowed = from_guest.iter().filter(|(name, _)| !is_host_header(name.as_str()));
    let mut headers: HeaderMap = allowed.map(|(name, value)| (name.clone(), value.clone())).collect();
    if !permit.entrusted.is_empty() {
        // Ranges would fetch an echo in pieces that are too small to recognise.
        headers.remove(RANGE);
    } else if headers.contains_key(RANGE) {
        // A range of a gzip stream cannot be unpacked.
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    }
    if let Some(credential) = permit.credential {
        let name = HeaderName::try_from(&credential.name).map_err(|_| Error::ConfigurationError)?;
        let mut value = HeaderValue::try_from(&credential.value).map_err(|_| Error::ConfigurationError)?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}
