//! The file allowlist: where a grant points, and what no grant may reach.

mod locate;
mod protected;
#[cfg(test)]
mod tests;
mod validate;

pub use locate::{locate, marker_folders, predecessor_state_folder, remote_path};
pub use protected::{Protected, Refusal, is_hermes_folder};
pub use validate::validate;
