use std::io;
use std::time::Duration;

use serde::de::DeserializeOwned;
use wasip2::http::types::{IncomingBody, IncomingResponse, http_error_code};
use wasip2::io::streams::{InputStream, StreamError};

use super::{Error, deadline_after, wait};

const CHUNK_BYTES: usize = 64 << 10;

/// A response whose body is still to be read. As a [`Read`](io::Read), it parses without being held whole.
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    headers: Vec<(String, Vec<u8>)>,
    // Fields drop in this order, and the stream must go before its body.
    stream: InputStream,
    _body: IncomingBody,
    deadline: Option<u64>,
    bytes_left: usize,
}

/// What waiting on a streamed body gave.
#[derive(Debug, PartialEq, Eq)]
pub enum Chunk {
    /// More of the body.
    Data(Vec<u8>),
    /// Nothing came in time. The stream is still open.
    Quiet,
    /// The body is complete.
    End,
}

impl Response {
    pub(super) fn new(incoming: IncomingResponse, deadline: Option<u64>, max_bytes: usize) -> Self {
        let (status, headers) = (incoming.status(), incoming.headers().entries());
        let body = incoming.consume().expect("the body is taken once");
        let stream = body.stream().expect("the stream is taken once");
        Self { status, headers, stream, _body: body, deadline, bytes_left: max_bytes }
    }

    /// The first header of that name.
    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        std::str::from_utf8(value).ok()
    }

    /// The response, if its status is 2xx.
    pub fn success(self) -> Result<Self, Error> {
        if (200..300).contains(&self.status) { Ok(self) } else { Err(Error::Status(self.status)) }
    }

    /// The whole body.
    pub fn bytes(mut self) -> Result<Vec<u8>, Error> {
        let mut body = Vec::new();
        while let Some(data) = self.next_limited(CHUNK_BYTES)? {
            body.extend(data);
        }
        Ok(body)
    }

    /// The whole body, as text.
    pub fn text(self) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    /// The whole body, as JSON.
    pub fn json<T: DeserializeOwned>(self) -> Result<T, Error> {
        serde_json::from_slice(&self.bytes()?).map_err(|error| Error::Unexpected(error.to_string()))
    }

    /// Waits up to `patience` for more of a streamed body.
    pub fn chunk(&mut self, patience: Duration) -> Result<Chunk, Error> {
        self.next(CHUNK_BYTES, Some(deadline_after(patience)))
    }

    fn next_limited(&mut self, most: usize) -> Result<Option<Vec<u8>>, Error> {
        match self.next(most, self.deadline)? {
            Chunk::Data(data) => {
                self.bytes_left = self.bytes_left.checked_sub(data.len()).ok_or(Error::TooLarge)?;
                Ok(Some(data))
            }
            Chunk::Quiet => Err(Error::Timeout),
            Chunk::End => Ok(None),
        }
    }

    fn next(&self, most: usize, deadline: Option<u64>) -> Result<Chunk, Error> {
        while wait(&self.stream.subscribe(), deadline) {
            match self.stream.read(most as u64) {
                Ok(data) if data.is_empty() => {}
                Ok(data) => return Ok(Chunk::Data(data)),
                Err(StreamError::Closed) => return Ok(Chunk::End),
                Err(StreamError::LastOperationFailed(error)) => {
                    return Err(
                        http_error_code(&error).map_or_else(|| Error::Failed(error.to_debug_string()), Error::from)
                    );
                }
            }
        }
        Ok(Chunk::Quiet)
    }
}

impl io::Read for Response {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() {
            return Ok(0);
        }
        let data = self.next_limited(buffer.len()).map_err(io::Error::other)?.unwrap_or_default();
        buffer[..data.len()].copy_from_slice(&data);
        Ok(data.len())
    }
}
