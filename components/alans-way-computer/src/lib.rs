//! Backs Hermes's `computer_use` tool with the Alan's Way workspace router.
//!
//! Only this file talks to the host. A [`Desktop`] works through any [`Router`].

mod capture;
mod desktop;
pub mod doctor;
pub mod geometry;
mod input;
mod router;

pub use desktop::Desktop;
use hermes_plugin::computer::{CaptureRequest, Diagnosis, Input, Outcome, Probe, Provider, Screen, mcp};
use hermes_plugin::{Json, Result};
pub use router::{Failure, Router};

hermes_plugin::export!(computer: Desktop);

fn workspace(tool: &str, arguments: &Json) -> Result<mcp::ToolReply, mcp::CallError> {
    mcp::call("workspace_browser", tool, arguments)
}

impl Provider for Desktop {
    fn list_apps(&mut self) -> Result<Vec<Json>> {
        Ok(self.list_apps_through(&mut workspace)?)
    }

    fn capture(&mut self, request: CaptureRequest) -> Result<Screen> {
        Ok(self.capture_through(&mut workspace, &request)?)
    }

    fn perform(&mut self, input: Input) -> Result<Outcome> {
        Ok(self.perform_through(&mut workspace, &input))
    }

    fn diagnose(probe: Result<Probe, String>) -> Result<Diagnosis> {
        Ok(doctor::diagnose(probe))
    }
}
