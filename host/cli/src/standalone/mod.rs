//! Drives a plugin as the bridge would, from recorded calls instead of Hermes.

mod line;
mod stand_in;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use hermes_wasm_policy::config::{Config, Inputs};
use hermes_wasm_policy::data::{HookSpec, MEMORY_METHODS, tool_matches};
use hermes_wasm_policy::manifest::TaskStart;
use hermes_wasm_runtime::capabilities::files;
use hermes_wasm_runtime::capabilities::http::{MockRequest, MockResponse};
use hermes_wasm_runtime::engine::Program;
use hermes_wasm_runtime::home::{Home, create_private_dir};
use hermes_wasm_runtime::limits::FLUSH_DEADLINE;
use hermes_wasm_runtime::plugin::{Plugin, Setup};
use hermes_wasm_runtime::request::{Fields, Kind, Request};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub use self::line::parse as parse_line;
use self::stand_in::StandIn;
pub use self::stand_in::Witness;
use crate::operator;
use crate::source::{Origin, Source};

const ALLOW_INJECTION: &str = "allow_gateway_injection";

pub struct Options {
    pub settings: Vec<(String, String)>,
    pub deadline: Option<Duration>,
}

pub struct Standalone {
    plugin: Arc<Plugin>,
    runtime: Runtime,
    hermes: Arc<StandIn>,
    memory_is_initialized: bool,
    tasks_are_started: bool,
}

impl Standalone {
    pub fn start(home: &Home, source: Source, mut options: Options) -> Result<Self> {
        let manifest = source.package.manifest.clone();
        let is_installed = source.origin == Origin::Installed;
        let injection = options.settings.extract_if(.., |(key, _)| key == ALLOW_INJECTION).last();
        let mut inputs = match is_installed {
            true => operator::inputs(home, &manifest, &options.settings)?,
            false => operator::inputs_without_home(&manifest, &options.settings)?,
        };
        // Here an injected message is only printed, so an installed plugin would count as sent what never was.
        inputs.allow_injection = injection.is_some_and(|(_, value)| value.eq_ignore_ascii_case("true"));
        let compiled = is_installed.then(|| home.compiled_folder());
        Self::launch(home, &source, inputs, compiled.as_deref(), options.deadline, None)
    }

    /// For a test: each call gets a fresh instance and is waited for, and `network` gets every request.
    pub fn rehearse(
        home: &Home,
        source: &Source,
        inputs: Inputs,
        witness: Arc<Witness>,
        network: impl Fn(MockRequest) -> Option<MockResponse> + Send + Sync + 'static,
    ) -> Result<Self> {
        let standalone = Self::launch(home, source, inputs, Some(&home.compiled_folder()), None, Some(witness))?;
        standalone.plugin.mock_network(network);
        Ok(standalone)
    }

    fn launch(
        home: &Home,
        source: &Source,
        inputs: Inputs,
        compiled: Option<&Path>,
        deadline: Option<Duration>,
        witness: Option<Arc<Witness>>,
    ) -> Result<Self> {
        let manifest = source.package.manifest.clone();
        let is_installed = source.origin == Origin::Installed;
        let config = Config::resolve(&manifest, &inputs);
        let activity_folder = is_installed.then(|| home.activity_folder(&manifest.name));
        activity_folder.as_deref().map(create_private_dir).transpose()?;
        let hermes = Arc::new(StandIn::new(home.clone(), manifest.clone(), inputs.clone(), witness));
        let (plugin, runtime) = Plugin::start(Setup {
            program: Program::load(&source.bytes, &source.package, compiled)?,
            mounts: files::mounts(&manifest, &config, home)?,
            data_folder: is_installed.then(|| home.data_folder(&manifest.name)),
            activity_folder,
            manifest,
            inputs,
            bridge: hermes.clone(),
            deadline,
            fresh_instances: hermes.witness.is_some(),
        })?;
        Ok(Self { plugin, runtime, hermes, memory_is_initialized: false, tasks_are_started: false })
    }

    /// What Hermes would be given for one line.
    pub fn answer(&mut self, line: Value) -> Result<Value, String> {
        let (kind, name, fields) = line::parse(line)?;
        let is_initialize = kind == Kind::Memory && name == "initialize";
        let needs_memory = self.plugin.manifest.memory.is_some() && matches!(kind, Kind::Memory | Kind::Tool);
        if needs_memory && !std::mem::replace(&mut self.memory_is_initialized, true) && !is_initialize {
            self.answer(json!({"memory": "initialize"}))?;
        }
        let request = self.hermes.receive(kind, name, fields);
        let starts_turn = kind == Kind::Hook && request.name == "pre_llm_call";
        let answer = self.deliver(request);
        if starts_turn && !std::mem::replace(&mut self.tasks_are_started, true) {
            self.plugin.start_tasks(TaskStart::Gateway);
        }
        answer
    }

    fn deliver(&self, request: Request) -> Result<Value, String> {
        let (manifest, name) = (&self.plugin.manifest, request.name.as_str());
        let route = match request.kind {
            Kind::Hook if HookSpec::named(name).is_none() && name != "pre_gateway_dispatch" => {
                return Err(format!("Hermes has no hook named {name:?}"));
            }
            Kind::Hook => manifest.hook_route(name).filter(|_| self.takes_tool(&request)),
            Kind::Memory if manifest.memory.is_none() => {
                return Err(format!("{} is no memory provider", manifest.name));
            }
            Kind::Memory if !MEMORY_METHODS.iter().any(|method| method.name == name) => {
                return Err(format!("a memory provider has no method named {name:?}"));
            }
            Kind::Memory => manifest.memory_route(name),
            _ => return self.await_answer(request),
        };
        match route {
            None => Ok(Value::Null),
            Some(route) if route.queued && self.hermes.witness.is_none() => {
                let session = request.context.get("session_id").and_then(Value::as_str).unwrap_or_default().to_owned();
                // Reading ahead without bound would only fill the queue.
                self.runtime.block_on(self.plugin.make_room());
                self.plugin.enqueue(session, request, 0);
                Ok(Value::Null)
            }
            Some(_) if name == "tool_request" => self.rewrite_arguments(request),
            Some(_) => self.await_answer(request),
        }
    }

    fn takes_tool(&self, request: &Request) -> bool {
        let manifest = &self.plugin.manifest;
        let hook = &manifest.hooks[&request.name];
        let tool = request.fields.get("tool_name").and_then(Value::as_str).unwrap_or_default();
        hook.tools.is_none() || tool_matches(&manifest.tool_globs(hook, &self.hermes.config), tool)
    }

    /// Earlier queued calls go first, so that a recording gives the same answers each time.
    fn await_answer(&self, request: Request) -> Result<Value, String> {
        self.runtime.block_on(async {
            self.plugin.drain().await;
            self.plugin.answer(request, Some(self.hermes.clone())).await
        })
    }

    fn rewrite_arguments(&self, request: Request) -> Result<Value, String> {
        let mut arguments: Fields = request.fields.get("args").and_then(Value::as_object).cloned().unwrap_or_default();
        let mut answer = self.await_answer(request)?;
        if let Some(Value::Object(changes)) = answer.get_mut("args") {
            arguments.append(changes);
            *changes = arguments;
        }
        Ok(answer)
    }

    /// Flushes queued work, and cancels the tasks.
    pub fn finish(self) {
        self.runtime.block_on(self.plugin.finish(FLUSH_DEADLINE));
        self.runtime.shutdown_background();
    }
}
