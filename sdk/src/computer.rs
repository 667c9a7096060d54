//! A backend for Hermes's `computer_use` tool.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use crate::bindings::computer_provider::exports::hermes::plugin::computer_provider::{
    Button, CaptureMode, CaptureRequest, Click, Diagnosis, Direction, Drag, Element, Gesture, Input, Outcome, Place,
    Point, Probe, Rectangle, Screen, Screenshot, Scroll, SetValue,
};
use crate::{Json, Result};

/// A computer-use provider, for `export!(computer: TYPE)`.
///
/// Each Hermes session has one value of the type, which starts as the default. The host keeps it between calls,
/// also after an error, so a provider needs no `[state]`.
pub trait Provider: Default + Serialize + DeserializeOwned {
    /// The running apps, each an object with at least `name` and `pid`.
    fn list_apps(&mut self) -> Result<Vec<Json>>;

    /// The visible windows, each an object with at least `pid` and `window_id`.
    fn list_windows(&mut self) -> Result<Vec<Json>> {
        Ok(Vec::new())
    }

    /// Looks at the screen. Hermes does not ask the user first.
    fn capture(&mut self, request: CaptureRequest) -> Result<Screen>;

    /// Gives input that has passed Hermes's approval gate.
    fn perform(&mut self, input: Input) -> Result<Outcome>;

    /// Judges the probe of `hermes computer-use doctor`, or the reason why it could not run.
    fn diagnose(probe: Result<Probe, String>) -> Result<Diagnosis>;
}

/// A private child of the MCP server that the manifest's `[mcp]` names.
pub mod mcp {
    use crate::bindings::imports::hermes::plugin::mcp as host;
    pub use crate::error::CallError;
    pub use host::{HeldImage, ToolReply};

    /// Calls a tool: a read tool in any provider call, an action tool once in [`perform`](super::Provider::perform).
    pub fn call(server: &str, tool: &str, arguments: &crate::Json) -> Result<ToolReply, CallError> {
        host::call(server, tool, &arguments.to_string())
    }
}

/// Runs one call on the provider that `notes` holds, and gives its answer with the new notes.
#[doc(hidden)]
pub fn resume<P: Provider, T>(notes: &str, call: impl FnOnce(&mut P) -> Result<T>) -> (Result<T, String>, String) {
    let mut provider: P = serde_json::from_str(notes).unwrap_or_default();
    let answer = crate::bindings::report(call(&mut provider));
    (answer, serde_json::to_string(&provider).unwrap_or_default())
}

#[doc(hidden)]
pub fn listing(items: Result<Vec<Json>>) -> Result<Vec<String>> {
    Ok(items?.iter().map(Json::to_string).collect())
}

#[doc(hidden)]
#[macro_export]
macro_rules! __export_computer {
    ($provider:path) => {
        #[allow(dead_code)]
        const _: () = {
            use ::core::result::Result;
            use $crate::computer::{self as api, Provider};

            struct Exported;
            impl $crate::bindings::computer_provider::exports::hermes::plugin::computer_provider::Guest for Exported {
                fn list_apps(notes: String) -> (Result<Vec<String>, String>, String) {
                    api::resume(&notes, |provider: &mut $provider| api::listing(Provider::list_apps(provider)))
                }
                fn list_windows(notes: String) -> (Result<Vec<String>, String>, String) {
                    api::resume(&notes, |provider: &mut $provider| api::listing(Provider::list_windows(provider)))
                }
                fn capture(notes: String, request: api::CaptureRequest) -> (Result<api::Screen, String>, String) {
                    api::resume(&notes, |provider: &mut $provider| Provider::capture(provider, request))
                }
                fn perform(notes: String, input: api::Input) -> (Result<api::Outcome, String>, String) {
                    api::resume(&notes, |provider: &mut $provider| Provider::perform(provider, input))
                }
                fn diagnose(probe: Result<api::Probe, String>) -> Result<api::Diagnosis, String> {
                    $crate::bindings::report(<$provider as Provider>::diagnose(probe))
                }
            }
            #[cfg(target_arch = "wasm32")]
            $crate::bindings::computer_provider::export_computer_provider!(
                Exported with_types_in $crate::bindings::computer_provider
            );
        };
    };
}
