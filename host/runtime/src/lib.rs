//! Runs one plugin on wasmtime, under its manifest.

pub mod activity;
pub mod bridge;
pub mod capabilities;
pub mod confine;
pub mod engine;
pub mod home;
pub mod limits;
pub mod plugin;
pub mod request;
pub mod runner;

mod bindings;
mod call;
mod console;
mod exports;
mod instance;
mod pool;
mod queue;
mod rate;
mod ticker;

pub use exports::guard::closed as failed_guard_answer;
