//! `log`: lines for Hermes's log, from the guest or about it.

use std::cmp::Ordering;

use hermes_wasm_policy::text::escape_line;
use parking_lot::Mutex;

use crate::bindings::imports::log as import;
use crate::bridge::Level;
use crate::instance::HostState;
use crate::limits;
use crate::plugin::Plugin;
use crate::rate::{MINUTE, Window};

pub(crate) struct Rate(Mutex<Window<u32>>);

impl Default for Rate {
    fn default() -> Self {
        Self(Mutex::new(Window::new(MINUTE)))
    }
}

impl Plugin {
    /// Logs the host's own message. Its further lines are indented, so that none passes for another entry.
    pub(crate) fn log(&self, level: Level, message: &str) {
        self.log_lines(level, message, |text| text.lines().map(escape_line).collect::<Vec<_>>().join("\n    "));
    }

    fn log_lines(&self, level: Level, message: &str, escape: fn(&str) -> String) {
        let count = {
            let mut window = self.log_rate.0.lock();
            let count = window.sum();
            *count = count.saturating_add(1);
            *count
        };
        match count.cmp(&(limits::LOG_LINES + 1)) {
            Ordering::Less => self.bridge.log(level, &escape(&self.redact(message, limits::LOG_LINE_BYTES))),
            Ordering::Equal => {
                let notice =
                    format!("it passed its limit of {} log lines a minute; the rest are dropped", limits::LOG_LINES);
                self.bridge.log(Level::Warning, &notice);
            }
            Ordering::Greater => {}
        }
    }
}

impl import::Host for HostState {
    async fn write(&mut self, level: import::Level, message: String) {
        let level = match level {
            import::Level::Debug => Level::Debug,
            import::Level::Info => Level::Info,
            import::Level::Warning => Level::Warning,
            import::Level::Error => Level::Error,
        };
        self.call().plugin.log_lines(level, &message, escape_line);
    }
}
