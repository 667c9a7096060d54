//! Wakeshift's connector protocol, without I/O.

pub mod arguments;
pub mod backoff;
pub mod batch;
pub mod beacon;
pub mod delivery;
pub mod issuer;
pub mod json;
pub mod names;
pub mod note;
pub mod pins;
pub mod predecessor;
pub mod result;
pub mod signal;
pub mod sse;

use sha2::{Digest, Sha256};

/// The first 32 hex digits of the SHA-256 of `text`.
pub fn digest(text: &str) -> String {
    Sha256::digest(text)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Seeded, so that a failure repeats.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
