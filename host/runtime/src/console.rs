//! A guest's standard output and error, kept for the log and for explaining a trap.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

use crate::limits::LOG_LINE_BYTES;

/// The end of what was printed.
#[derive(Clone, Default)]
pub(crate) struct Console(Arc<Mutex<Vec<u8>>>);

impl Console {
    /// What was printed since the last time, if anything.
    pub(crate) fn take(&self) -> Option<String> {
        let printed = std::mem::take(&mut *self.0.lock());
        // Rust's hint after a panic cannot be followed: a guest has no environment.
        let hint = "note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace";
        (!printed.is_empty()).then(|| String::from_utf8_lossy(&printed).replace(hint, "").trim().to_owned())
    }
}

impl IsTerminal for Console {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Console {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    /// Only WASI 0.3 asks for this, and it is not linked.
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(tokio::io::sink())
    }
}

impl OutputStream for Console {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let mut printed = self.0.lock();
        printed.extend_from_slice(&bytes);
        let excess = printed.len().saturating_sub(LOG_LINE_BYTES);
        printed.drain(..excess);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 << 10)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Console {
    async fn ready(&mut self) {}
}
