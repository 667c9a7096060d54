//! The file allowlist: where a grant points, and what no grant may reach.

mod protected;
mod validate;

pub use protected::{Protected, Refusal, is_hermes_folder};
pub use validate::validate;
