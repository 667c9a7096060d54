//! Secrets that the manifest declares with `read = true`.

use crate::Context;
pub use crate::bindings::imports::hermes::plugin::secret_scope::get;

/// The secret's value, or an error that names it.
pub fn require(name: &str) -> crate::Result<String> {
    get(name)?.with_context(|| format!("{name} is not set"))
}
