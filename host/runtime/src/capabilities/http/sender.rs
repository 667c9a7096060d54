//! The one way out to the network. It follows no redirect, and repeats no request.

use std::collections::HashMap;
use std::error::Error as StdError;
use std::io::{self, ErrorKind};
use std::iter::successors;
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use hermes_wasm_policy::address::{OutOfReach, Reach};
use hermes_wasm_policy::network::Dial;
use hyper_util::client::proxy::matcher::Matcher;
use parking_lot::Mutex;
use reqwest::{Client, Request, Response, redirect, retry};
use url::Url;
use wasmtime_wasi_http::{Error, RequestOptions};

use super::connect::{self, CheckedResolver, LookupFailed, TimedConnect};
use super::mock::{self, Mock};

const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// For the first byte, and between bytes. It only ends a task's dead stream: a call's own deadline comes first.
const DEFAULT_READ_TIMEOUT: Duration = Duration::from_secs(600);

/// The user's proxy settings, read as reqwest reads them.
static PROXIES: LazyLock<Matcher> = LazyLock::new(Matcher::from_system);

/// Sends one plugin's requests, and keeps its idle connections. It costs nothing until the first request.
#[derive(Default)]
pub struct Sender {
    clients: Mutex<HashMap<Way, Client>>,
    pub(super) mock: OnceLock<Mock>,
}

/// Requests share connections only if they go the same way, so none inherits one that it could not have opened.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Way {
    Direct { reach: Reach, tls: bool },
    Proxy,
}

/// How long each stage of a request may take.
#[derive(Clone, Copy)]
pub(super) struct Timeouts {
    pub connect: Duration,
    pub first_byte: Duration,
    pub between_bytes: Duration,
}

impl From<RequestOptions> for Timeouts {
    fn from(options: RequestOptions) -> Self {
        Self {
            connect: options.connect_timeout.unwrap_or(DEFAULT_CONNECT_TIMEOUT),
            first_byte: options.first_byte_timeout.unwrap_or(DEFAULT_READ_TIMEOUT),
            between_bytes: options.between_bytes_timeout.unwrap_or(DEFAULT_READ_TIMEOUT),
        }
    }
}

/// Why a request got no response. Neither kind quotes the request, so neither can hold a secret.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    OutOfReach(OutOfReach),
    #[error(transparent)]
    Transport(#[from] Error),
}

impl Sender {
    /// Sends a request that policy has allowed, and waits for the head of its response.
    pub(super) async fn send(&self, request: Request, dial: Dial, timeouts: Timeouts) -> Result<Response, Failure> {
        if let Some(mock) = self.mock.get() {
            return Ok(mock::answer(mock, &request)?);
        }
        let client = self.client(Way::choose(request.url(), dial))?;
        let outcome = connect::within(timeouts, client.execute(request)).await;
        outcome.ok_or(Error::ConnectionReadTimeout)?.map_err(|error| explain(&error))
    }

    fn client(&self, way: Way) -> Result<Client, Error> {
        let mut clients = self.clients.lock();
        if let Some(client) = clients.get(&way) {
            return Ok(client.clone());
        }
        // Building fails only where the system has no certificate authorities.
        let client = way.client().map_err(|_| Error::TlsCertificateError)?;
        clients.insert(way, client.clone());
        Ok(client)
    }
}

impl Way {
    fn choose(url: &Url, dial: Dial) -> Self {
        if dial.may_use_proxy && url.as_str().parse().is_ok_and(|uri| PROXIES.intercept(&uri).is_some()) {
            Self::Proxy
        } else {
            Self::Direct { reach: dial.reach, tls: url.scheme() == "https" }
        }
    }

    fn client(self) -> reqwest::Result<Client> {
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster than AWS-LC")]
        let cryptography = rustls::crypto::ring::default_provider();
        // An error means that it is installed already.
        _ = cryptography.install_default();
        let builder = Client::builder()
            .user_agent(concat!("hermes-wasm/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .retry(retry::never())
            .connector_layer(tower_layer::layer_fn(TimedConnect));
        let Self::Direct { reach, tls } = self else { return builder.build() };
        let builder = builder.no_proxy().dns_resolver(CheckedResolver(reach));
        // Reading the system's certificates takes longer than a whole request to a local service.
        if tls { builder.build() } else { builder.tls_certs_only([]).build() }
    }
}

/// Guests send again after the DNS, refused, connection-timeout, unavailable and TLS codes, so only a failure to
/// connect gets one of those.
fn explain(error: &reqwest::Error) -> Failure {
    if !error.is_connect() {
        let is_malformed = cause::<hyper::Error>(error).is_some_and(hyper::Error::is_parse);
        return if is_malformed { Error::HttpProtocolError } else { Error::ConnectionTerminated }.into();
    }
    if let Some(reason) = cause::<OutOfReach>(error) {
        return Failure::OutOfReach(*reason);
    }
    Failure::Transport(match (cause::<rustls::Error>(error), cause::<io::Error>(error).map(io::Error::kind)) {
        _ if cause::<LookupFailed>(error).is_some() => Error::DnsError { rcode: None, info_code: None },
        (Some(rustls::Error::InvalidCertificate(_)), _) => Error::TlsCertificateError,
        (Some(_), _) => Error::TlsProtocolError,
        (None, Some(ErrorKind::ConnectionRefused)) => Error::ConnectionRefused,
        (None, Some(ErrorKind::TimedOut)) => Error::ConnectionTimeout,
        (None, _) => Error::DestinationUnavailable,
    })
}

fn cause<T: StdError + 'static>(error: &reqwest::Error) -> Option<&T> {
    // An `io::Error`'s `source` skips the error that it wraps.
    let causes = successors(error.source(), |&cause| match cause.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as &(dyn StdError + 'static)),
        None => cause.source(),
    });
    causes.filter_map(|cause| cause.downcast_ref()).next()
}
