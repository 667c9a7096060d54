//! Fetching a plugin's file.

use anyhow::{Context, Result};
use hermes_wasm_policy::package::MAX_BYTES;
use hermes_wasm_runtime::capabilities::http::download;
use indicatif::{ProgressBar, ProgressStyle};
use url::Url;

use crate::source::Origin;

/// Shows a progress bar on a terminal.
pub fn with_progress(url: &Url) -> Result<Vec<u8>> {
    let style = ProgressStyle::with_template("Downloading {bar:30} {bytes} of {total_bytes}, {eta} left")?;
    let bar = ProgressBar::no_length().with_style(style);
    let bytes = download(url, MAX_BYTES as u64, |done, total| {
        total.inspect(|total| bar.set_length(*total));
        bar.set_position(done);
    });
    bar.finish_and_clear();
    bytes.with_context(|| format!("cannot download {}", Origin::Url(url.clone())))
}
