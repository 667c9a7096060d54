//! Fetches a file that the operator named, through the same sender as a plugin's requests.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use hermes_wasm_policy::network::{DEFAULT_API_SERVER_PORT, Dial, NamedBy};
use http::header::LOCATION;
use reqwest::{Method, Request, Response};
use url::Url;
use wasmtime_wasi_http::Error;

use super::response::Reader;
use super::sender::{Sender, Timeouts};

const MAX_REDIRECTS: usize = 5;
const TIMEOUTS: Timeouts = Timeouts {
    connect: Duration::from_secs(15),
    first_byte: Duration::from_secs(60),
    between_bytes: Duration::from_secs(60),
};

/// Downloads `url`, and blocks meanwhile. `progress` gets the bytes so far, and the total where it is known.
pub fn download(url: &Url, max_bytes: u64, mut progress: impl FnMut(u64, Option<u64>)) -> Result<Vec<u8>> {
    let explain = |error| match error {
        Error::HttpResponseBodySize(_) => anyhow!("it is larger than {} MiB", max_bytes >> 20),
        other => other.into(),
    };
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let response = follow(url).await?;
        ensure!(response.status().is_success(), "the server answered {}", response.status());
        let total = response.content_length();
        let mut reader = Reader::new(response, max_bytes, TIMEOUTS).map_err(explain)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = reader.next().await.map_err(explain)? {
            bytes.extend_from_slice(&chunk);
            progress(bytes.len() as u64, total);
        }
        Ok(bytes)
    })
}

/// Release pages answer with a redirect. It may lead to a private address only on the host that the operator typed.
async fn follow(typed: &Url) -> Result<Response> {
    let (sender, mut url) = (Sender::default(), typed.clone());
    for _ in 0..=MAX_REDIRECTS {
        ensure!(matches!(url.scheme(), "http" | "https"), "it is neither http nor https");
        let dial = if url.host() == typed.host() {
            Dial::new(&url, NamedBy::Operator, DEFAULT_API_SERVER_PORT)?
        } else {
            Dial::public(&url).context("it redirects to a private address")?
        };
        let response = sender.send(Request::new(Method::GET, url.clone()), dial, TIMEOUTS).await?;
        let Some(location) = response.headers().get(LOCATION).filter(|_| response.status().is_redirection()) else {
            return Ok(response);
        };
        let next = location.to_str().ok().and_then(|text| url.join(text).ok()).context("its redirect is malformed")?;
        ensure!(url.scheme() == "http" || next.scheme() == "https", "it redirects away from https");
        url = next;
    }
    bail!("it redirects more than {MAX_REDIRECTS} times")
}
