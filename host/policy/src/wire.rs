//! What the bridge sends the runner: Python's `marshal` format, version 2, limited to JSON's kinds of value.
//!
//! Python writes it in one C call that copies strings as they are, where JSON would cost more than the round trip.

use serde_json::{Map, Number, Value};

/// The version of the protocol between bridge and runner.
pub const PROTOCOL: u64 = 1;

/// The largest frame, in either direction.
pub const MAX_FRAME_BYTES: usize = 128 << 20;

/// How deeply values may nest.
pub const MAX_DEPTH: usize = 120;

/// Why a frame could not be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WireError {
    /// It is cut short, or is not `marshal` data.
    #[error("the call is malformed")]
    Malformed,
    /// It holds a Python value that JSON has no form for.
    #[error("the call holds a value that is not JSON")]
    NotJson,
    /// It passes [`MAX_DEPTH`].
    #[error("the call nests more than {MAX_DEPTH} levels deep")]
    TooDeep,
}

/// Decodes one whole frame.
pub fn decode(frame: &[u8]) -> Result<Value, WireError> {
    let mut reader = Reader(frame);
    let value = reader.value(0)?;
    if reader.0.is_empty() { Ok(value) } else { Err(WireError::Malformed) }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn value(&mut self, depth: usize) -> Result<Value, WireError> {
        if depth > MAX_DEPTH {
            return Err(WireError::TooDeep);
        }
        Ok(match self.array::<1>()?[0] {
            b'N' => Value::Null,
            b'T' => Value::Bool(true),
            b'F' => Value::Bool(false),
            b'i' => i32::from_le_bytes(self.array()?).into(),
            b'l' => self.long()?,
            b'g' => f64::from_le_bytes(self.array()?).into(),
            // Text, or bytes.
            b'u' | b's' => {
                let length = u32::from_le_bytes(self.array()?);
                let bytes = self.bytes(length as usize)?;
                // Python's strings may hold lone surrogates. Checking first is several times faster than repairing.
                String::from_utf8(bytes.to_vec()).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into()).into()
            }
            // A tuple, list, set or frozen set.
            b'(' | b'[' | b'<' | b'>' => {
                let count = u32::from_le_bytes(self.array()?);
                (0..count).map(|_| self.value(depth + 1)).collect::<Result<_, _>>()?
            }
            b'{' => {
                let mut members = Map::new();
                while self.0.first() != Some(&b'0') {
                    let key = match self.value(depth + 1)? {
                        Value::String(key) => key,
                        Value::Array(_) | Value::Object(_) => return Err(WireError::NotJson),
                        scalar => scalar.to_string(),
                    };
                    members.insert(key, self.value(depth + 1)?);
                }
                self.bytes(1)?;
                Value::Object(members)
            }
            _ => return Err(WireError::NotJson),
        })
    }

    /// An integer beyond 32 bits: a signed count of 15-bit digits, least significant first.
    fn long(&mut self) -> Result<Value, WireError> {
        let count = i32::from_le_bytes(self.array()?);
        let bytes = self.bytes((count.unsigned_abs() as usize).saturating_mul(2))?;
        let digits = bytes.chunks_exact(2).rev().map(|pair| u16::from_le_bytes([pair[0], pair[1]]));
        let exact = digits.clone().try_fold(0i128, |sum, digit| sum.checked_mul(1 << 15)?.checked_add(digit.into()));
        Ok(match exact.and_then(|magnitude| Number::from_i128(magnitude * i128::from(count.signum()))) {
            Some(number) => number.into(),
            None => {
                (digits.fold(0.0, |sum, digit| sum * 32768.0 + f64::from(digit)) * f64::from(count.signum())).into()
            }
        })
    }

    fn bytes(&mut self, count: usize) -> Result<&'a [u8], WireError> {
        self.0.split_off(..count).ok_or(WireError::Malformed)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], WireError> {
        Ok(self.bytes(N)?.try_into().expect("N bytes"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    /// `marshal.dumps(("é", {"a": [1, -2**40, 0.5, None, True], 7: False}), 2)`
    const SAMPLE: &[u8] = b"(\x02\0\0\0u\x02\0\0\0\xc3\xa9{u\x01\0\0\0a[\x05\0\0\0i\x01\0\0\0\
        l\xfd\xff\xff\xff\0\0\0\0\0\x04g\0\0\0\0\0\0\xe0?NTi\x07\0\0\0F0";

    #[test]
    fn decodes_what_python_writes() {
        assert_eq!(decode(SAMPLE), Ok(json!(["é", {"a": [1, -(1i64 << 40), 0.5, null, true], "7": false}])));
    }

    #[test]
    fn refuses_every_cut_frame() {
        for end in 0..SAMPLE.len() {
            assert_eq!(decode(&SAMPLE[..end]), Err(WireError::Malformed));
        }
    }

    #[test]
    fn refuses_nesting_past_the_limit() {
        let nested = |depth| [b"[\x01\0\0\0".repeat(depth), b"N".to_vec()].concat();
        assert!(decode(&nested(MAX_DEPTH)).is_ok());
        assert_eq!(decode(&nested(MAX_DEPTH + 1)), Err(WireError::TooDeep));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_frame_with_anything_appended_is_refused(place in 0..SAMPLE.len(), byte: u8, extra: u8) {
            let mut frame = SAMPLE.to_vec();
            frame[place] = byte;
            if decode(&frame).is_ok() {
                frame.push(extra);
                prop_assert_eq!(decode(&frame), Err(WireError::Malformed));
            }
        }
    }
}
