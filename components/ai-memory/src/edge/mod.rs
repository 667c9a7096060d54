//! What needs the host: requests, state, tasks and the exports.

mod delivery;
mod outbox;
pub mod provider;
mod recall;
mod server;
mod session;
pub mod status;
pub mod tools;

use hermes_plugin::{Result, bail};

pub fn work(task: &str, payload: &str) -> Result<()> {
    match task {
        delivery::TASK => delivery::deliver(),
        delivery::RETRY_TASK => delivery::retry(),
        recall::TASK => recall::search_ahead(payload),
        _ => bail!("there is no task {task}"),
    }
}
