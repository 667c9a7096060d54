//! Plays a test file against a plugin.

mod network;
mod script;

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{mem, slice, thread};

use anyhow::{Context, Result, bail};
use hermes_wasm_policy::config::Inputs;
use hermes_wasm_policy::data::tool_matches;
use hermes_wasm_policy::manifest::Manifest;
use hermes_wasm_runtime::home::Home;
use serde_json::{Value, json};

use self::network::Network;
pub use self::script::Script;
use self::script::{Call, Operator, Step};
use crate::operator::parse_settings;
use crate::source::Source;
use crate::standalone::{Standalone, Witness};
use crate::user_files::ALLOW_INJECTION;

/// How long a task gets to do what a test expects of it.
const TASK_PATIENCE: Duration = Duration::from_secs(10);

pub struct Failure {
    pub line: usize,
    pub text: String,
}

/// Runs one file, on state of its own.
pub fn rehearse(home: &Home, source: &Source, script: &Script) -> Result<Vec<Failure>> {
    let manifest = &source.package.manifest;
    let inputs = inputs(manifest, &script.operator)
        .with_context(|| format!("{}:{}", script.path.display(), script.operator.line))?;
    let stage = Stage { manifest, witness: Arc::default(), network: Arc::default() };
    let network = stage.network.clone();
    let mut plugin = Standalone::rehearse(home, source, inputs, stage.witness.clone(), move |request| {
        lock(&network).answer(request)
    })?;

    let mut failures = Vec::new();
    for (line, step) in &script.steps {
        match step {
            Step::Mock(mock) => lock(&stage.network).add(*line, mock.clone()),
            Step::Call(call) => {
                failures.extend(stage.play(&mut plugin, call).map(|text| Failure { line: *line, text }))
            }
        }
    }
    // After a failure, a request that never came is only its echo.
    if failures.is_empty() {
        stage.allow_tasks_time(|| lock(&stage.network).unused().next().is_none());
        let network = lock(&stage.network);
        let text = [&["the plugin never made this request".to_owned()], &network.strays[..]].concat().join("\n");
        failures.extend(network.unused().map(|line| Failure { line, text: text.clone() }));
    }
    plugin.finish();
    Ok(failures)
}

/// Only what the file gives: a test never gets the author's real secrets.
fn inputs(manifest: &Manifest, operator: &Operator) -> Result<Inputs> {
    if let Some(unknown) = operator.secrets.keys().find(|name| !manifest.secrets.contains_key(*name)) {
        bail!("the manifest has no secret named {unknown}");
    }
    let mut settings = operator.settings.clone();
    let allow_injection = settings.remove(ALLOW_INJECTION) == Some(true.into());
    let as_typed = |value: Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let typed: Vec<_> = settings.into_iter().map(|(key, value)| (key, as_typed(value))).collect();
    let stored = parse_settings(manifest, &typed)?;
    Ok(Inputs { stored, variables: operator.secrets.clone(), allow_injection, ..Inputs::default() })
}

struct Stage<'a> {
    manifest: &'a Manifest,
    witness: Arc<Witness>,
    network: Arc<Mutex<Network>>,
}

impl Stage<'_> {
    /// Makes a call, and says what is wrong with it.
    fn play(&self, plugin: &mut Standalone, call: &Call) -> Option<String> {
        self.witness.approves.store(call.approve, Ordering::Relaxed);
        let mut answer = plugin.answer(call.line.clone());
        let is_logged = |pattern: &String, log: &[String]| log.iter().any(|line| holds(pattern, line));
        self.allow_tasks_time(|| {
            call.log.iter().chain(&call.denied).all(|pattern| is_logged(pattern, &lock(&self.witness.lines)))
        });
        let log = mem::take(&mut *lock(&self.witness.lines));
        let logged = |level: &str, start: &str| -> Vec<String> {
            let start = format!("{level} {}: {start}", self.manifest.name);
            log.iter().filter_map(|line| line.strip_prefix(&start).map(Into::into)).collect()
        };
        // A guard that fails blocks the call, which must not pass for a block that was meant.
        if let Some(cause) = logged("error", "its guard failed: ").pop() {
            answer = Err(cause);
        }

        let mut faults = mem::take(&mut lock(&self.network).strays);
        faults.extend(wrong_answer(call, answer));
        let denials = logged("warning", "denied ");
        match &call.denied {
            Some(pattern) if !is_logged(pattern, &denials) => faults.push(format!("expected a denial of {pattern:?}")),
            None if !denials.is_empty() => faults.push(r#"something was denied, and the call has no "denied""#.into()),
            _ => {}
        }
        let unlogged = call.log.iter().filter(|pattern| !is_logged(pattern, &log));
        faults.extend(unlogged.map(|pattern| format!("expected {pattern:?} in the log")));
        (!faults.is_empty()).then(|| [faults, log].concat().join("\n"))
    }

    fn allow_tasks_time(&self, is_done: impl Fn() -> bool) {
        let start = Instant::now();
        while !self.manifest.tasks.is_empty() && !is_done() && start.elapsed() < TASK_PATIENCE {
            thread::sleep(Duration::from_millis(5));
        }
    }
}

fn wrong_answer(call: &Call, answer: Result<Value, String>) -> Option<String> {
    let is_right = match (&answer, &call.error) {
        (Ok(result), None) => call.result.as_ref().is_none_or(|expected| fits(expected, result)),
        (Err(cause), Some(pattern)) => holds(pattern, cause),
        _ => false,
    };
    let expected = match (&call.result, &call.error) {
        (Some(result), _) => result.to_string(),
        (_, Some(pattern)) => format!("an error with {}", json!(pattern)),
        _ => "no error".into(),
    };
    let got = answer.map_or_else(|cause| format!("an error: {cause}"), |result| result.to_string());
    (!is_right).then(|| format!("expected {expected}\n     got {got}"))
}

/// An object needs only the keys that are expected, and a text that holds JSON can be held against a value.
fn fits(expected: &Value, found: &Value) -> bool {
    match (expected, found) {
        (Value::String(pattern), Value::String(text)) => fits_text(pattern, text),
        (Value::Object(_) | Value::Array(_), Value::String(text)) => {
            serde_json::from_str(text).is_ok_and(|found: Value| !found.is_string() && fits(expected, &found))
        }
        (Value::Object(expected), Value::Object(found)) => {
            expected.iter().all(|(key, value)| fits(value, found.get(key).unwrap_or(&Value::Null)))
        }
        (Value::Array(expected), Value::Array(found)) => {
            expected.len() == found.len() && expected.iter().zip(found).all(|(expected, found)| fits(expected, found))
        }
        (Value::Number(left), Value::Number(right)) if left.is_f64() || right.is_f64() => {
            left.as_f64() == right.as_f64()
        }
        _ => expected == found,
    }
}

fn fits_text(pattern: &String, text: &str) -> bool {
    tool_matches(slice::from_ref(pattern), text)
}

fn holds(pattern: &str, text: &str) -> bool {
    fits_text(&format!("*{pattern}*"), text)
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("a panic aborts")
}
