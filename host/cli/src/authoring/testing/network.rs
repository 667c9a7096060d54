//! The mocks of one test file, in the network's place.

use hermes_wasm_runtime::capabilities::http::{MockRequest, MockResponse};
use serde_json::{Value, json};

use super::script::Mock;
use super::{fits, fits_text};

#[derive(Default)]
pub(super) struct Network {
    mocks: Vec<Placed>,
    /// A sentence on each request that no mock took.
    pub strays: Vec<String>,
}

struct Placed {
    line: usize,
    mock: Mock,
    was_used: bool,
}

impl Network {
    pub fn add(&mut self, line: usize, mock: Mock) {
        self.mocks.push(Placed { line, mock, was_used: false });
    }

    /// The latest mock that fits answers.
    pub fn answer(&mut self, request: MockRequest) -> Option<MockResponse> {
        let target = format!("{} {}", request.method, request.url);
        let sent = json!({"headers": Value::from_iter(request.headers), "body": request.body});
        let mut stray = format!("no mock answers {target}");
        for placed in self.mocks.iter_mut().rev().filter(|placed| fits_text(&placed.mock.request, &target)) {
            if fits(&placed.mock.sent, &sent) {
                placed.was_used = true;
                return Some(placed.mock.response.clone());
            }
            stray = format!("{target} does not fit the \"sent\" of line {}: it sent {sent}", placed.line);
        }
        self.strays.push(stray);
        None
    }

    /// The lines of the mocks that have had no request.
    pub fn unused(&self) -> impl Iterator<Item = usize> {
        self.mocks.iter().filter(|placed| !placed.was_used).map(|placed| placed.line)
    }
}
