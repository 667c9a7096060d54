//! `log`: lines for Hermes's log, from the guest or about it.

use hermes_wasm_policy::text::escape_line;

use crate::bindings::imports::log as import;
use crate::bridge::Level;
use crate::instance::HostState;
use crate::limits;
use crate::plugin::Plugin;
use crate::rate::{Admission, Limiter, MINUTE};

/// Apart, so that a guest cannot drown what the host says about it.
pub(crate) struct Rates {
    guest: Limiter,
    host: Limiter,
}

impl Default for Rates {
    fn default() -> Self {
        Self { guest: Limiter::new(limits::LOG_LINES, MINUTE), host: Limiter::new(limits::LOG_LINES, MINUTE) }
    }
}

impl Plugin {
    /// Logs the host's own message. Its further lines are indented, so that none passes for another entry.
    pub(crate) fn log(&self, level: Level, message: &str) {
        let indent = |text: &str| text.lines().map(escape_line).collect::<Vec<_>>().join("\n    ");
        self.log_within(&self.log_rates.host, level, message, indent);
    }

    /// Logs the guest's message, as one line.
    pub(crate) fn log_for_guest(&self, level: Level, message: &str) {
        self.log_within(&self.log_rates.guest, level, message, escape_line);
    }

    fn log_within(&self, rate: &Limiter, level: Level, message: &str, escape: fn(&str) -> String) {
        match rate.count() {
            Admission::Within => self.bridge.log(level, &escape(&self.redact(message, limits::LOG_LINE_BYTES))),
            Admission::FirstPast => {
                let notice =
                    format!("it passed its limit of {} log lines a minute; the rest are dropped", limits::LOG_LINES);
                self.bridge.log(Level::Warning, &notice);
            }
            Admission::Past => {}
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
        self.call().plugin.log_for_guest(level, &message);
    }
}
