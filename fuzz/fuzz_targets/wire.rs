//! Any frame is decoded without a panic, and one that decodes ends exactly where its value does.

#![no_main]

use hermes_wasm_policy::wire::decode;

libfuzzer_sys::fuzz_target!(|frame: &[u8]| {
    if let Ok(value) = decode(frame) {
        serde_json::to_string(&value).unwrap();
        assert!(decode(&frame[..frame.len() - 1]).is_err());
        assert!(decode(&[frame, b"N"].concat()).is_err());
    }
});
