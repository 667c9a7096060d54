//! Frames: a little-endian 32-bit length, then `marshal` data from the bridge or JSON to it.

use std::io::{self, BufRead, BufReader, Read, Write};

use hermes_wasm_policy::wire::{self, MAX_FRAME_BYTES, WireError};
use serde::Deserialize;
use serde_json::Value;

use crate::bridge::Answer;
use crate::request::Request;

/// Most calls fit, and so take one read and no copy. Pages that are never filled cost nothing.
const BUFFER_BYTES: usize = 256 << 10;

pub(super) struct Frames<R> {
    reader: BufReader<R>,
    /// The size of the last frame.
    pub(super) length: usize,
}

impl<R: Read> Frames<R> {
    pub(super) fn new(source: R) -> Self {
        Self { reader: BufReader::with_capacity(BUFFER_BYTES, source), length: 0 }
    }

    pub(super) fn source(&mut self) -> &mut R {
        self.reader.get_mut()
    }

    /// Whether all that has been read has been used.
    pub(super) fn is_drained(&self) -> bool {
        self.reader.buffer().is_empty()
    }

    /// The next frame, or `None` at the end. After one that cannot be decoded, the next still can be.
    pub(super) fn next(&mut self) -> io::Result<Option<Result<Value, WireError>>> {
        let mut length = [0; 4];
        match self.reader.read_exact(&mut length) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
            other => other?,
        }
        self.length = u32::from_le_bytes(length) as usize;
        if self.length > MAX_FRAME_BYTES {
            return Err(io::Error::other("a frame is too large"));
        }
        if let Some(frame) = self.reader.buffer().get(..self.length) {
            let value = wire::decode(frame);
            self.reader.consume(self.length);
            return Ok(Some(value));
        }
        let mut frame = vec![0; self.length];
        self.reader.read_exact(&mut frame)?;
        Ok(Some(wire::decode(&frame)))
    }
}

pub(super) fn write(mut sink: impl Write, message: &Value) -> io::Result<()> {
    let mut frame = vec![0; 4];
    serde_json::to_writer(&mut frame, message)?;
    let length = u32::try_from(frame.len() - 4).map_err(io::Error::other)?;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    sink.write_all(&frame)
}

/// The items of a tuple, moved out of it.
pub(super) fn items<const N: usize>(tuple: Value) -> Option<[Value; N]> {
    if let Value::Array(items) = tuple { items.try_into().ok() } else { None }
}

/// Reads `(kind, name, fields, context)`.
pub(super) fn request(tuple: Value) -> Option<Request> {
    let [kind, Value::String(name), Value::Object(fields), Value::Object(context)] = items(tuple)? else { return None };
    Some(Request { kind: Deserialize::deserialize(kind).ok()?, name, fields, context })
}

/// Reads `(True, value)` or `(False, why)`.
pub(super) fn answer(tuple: Value) -> Answer {
    match items(tuple) {
        Some([Value::Bool(true), value]) => Ok(value),
        Some([_, Value::String(why)]) => Err(why),
        _ => Err("the bridge's answer is malformed".into()),
    }
}
