//! Long-term memory for Hermes in an ai-memory wiki.

mod edge;
pub mod logic;

hermes_plugin::export!(
    memory: edge::provider::AiMemory,
    tools: edge::tools::call,
    cli: edge::status::command,
    worker: edge::work,
);
