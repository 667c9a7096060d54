//! One running plugin, and the one way to call it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hermes_wasm_policy::config::{Config, Inputs};
use hermes_wasm_policy::data::Export;
use hermes_wasm_policy::manifest::Manifest;
use hermes_wasm_policy::network::Allowlist;
use hermes_wasm_policy::redact::Redactor;
use hermes_wasm_policy::text::{disarm_media, disarm_result, escape_text};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::runtime::{Builder, Handle, Runtime};

use crate::activity::Activity;
use crate::bridge::{Bridge, Caller, Level};
use crate::call::{Call, Purpose};
use crate::capabilities::files::Mount;
use crate::capabilities::{http, inject, log, state, tasks};
use crate::engine::Program;
use crate::exports;
use crate::limits;
use crate::pool::Pool;
use crate::queue::Queue;
use crate::rate::{Limiter, MINUTE};
use crate::request::{Request, Routes};
use crate::ticker::Ticker;

/// What a plugin starts with.
pub struct Setup {
    /// Its manifest.
    pub manifest: Manifest,
    /// Its code.
    pub program: Program,
    /// The operator's values, until the bridge gives newer ones.
    pub inputs: Inputs,
    /// Its granted folders.
    pub mounts: Vec<Mount>,
    /// Where its state is kept. Without one, the state ends with the process.
    pub data_folder: Option<PathBuf>,
    /// Where what it does is recorded, if anywhere.
    pub activity_folder: Option<PathBuf>,
    /// What drives it.
    pub bridge: Arc<dyn Bridge>,
    /// Tightens every deadline, and each task's computing time.
    pub deadline: Option<Duration>,
    /// Gives each call a new instance.
    pub fresh_instances: bool,
}

/// A running plugin.
pub struct Plugin {
    /// What it may do.
    pub manifest: Manifest,
    pub(crate) program: Program,
    pub(crate) mounts: Vec<Mount>,
    pub(crate) bridge: Arc<dyn Bridge>,
    pub(crate) executor: Handle,
    pub(crate) ticker: Ticker,
    pub(crate) queue: Queue,
    pub(crate) activity: Activity,
    pub(crate) sender: http::Sender,
    pub(crate) state: state::Stores,
    pub(crate) tasks: tasks::Tasks,
    pub(crate) injections: inject::Rates,
    pub(crate) log_rates: log::Rates,
    pub(crate) questions: Limiter,
    pub(crate) denials: Limiter,
    pub(crate) deadline: Duration,
    routes: Routes,
    pool: Pool,
    /// With when they were read.
    grants: Mutex<(Arc<Grants>, Instant)>,
}

/// What follows from the manifest and the operator's current values.
pub(crate) struct Grants {
    pub(crate) config: Config,
    pub(crate) allowlist: Allowlist,
    /// For all secrets, readable ones too.
    redactor: Redactor,
    inputs: Inputs,
}

impl Grants {
    fn new(manifest: &Manifest, inputs: Inputs) -> Self {
        let config = Config::resolve(manifest, &inputs);
        let redactor = Redactor::new(manifest.secrets.keys().filter_map(|name| config.secret(name)));
        Self { allowlist: Allowlist::new(manifest, &config), redactor, config, inputs }
    }
}

impl Plugin {
    /// Starts the threads that a plugin needs. They run for as long as the returned runtime is kept.
    pub fn start(setup: Setup) -> anyhow::Result<(Arc<Self>, Runtime)> {
        #[cfg(unix)]
        {
            // A thousand open streams would pass the usual soft limit.
            use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
            let maximum = getrlimit(Nofile).maximum;
            let _ = setrlimit(Nofile, Rlimit { current: Some(maximum.unwrap_or(10_240)), maximum });
        }
        let runtime = Builder::new_multi_thread().worker_threads(2).max_blocking_threads(16).enable_all().build()?;
        let plugin = Arc::new(Self {
            ticker: Ticker::start(setup.program.linked.engine().clone())?,
            routes: Routes::new(&setup.manifest),
            grants: Mutex::new((Arc::new(Grants::new(&setup.manifest, setup.inputs)), Instant::now())),
            activity: Activity::new(setup.activity_folder, runtime.handle().clone()),
            executor: runtime.handle().clone(),
            queue: Queue::new(),
            pool: Pool::new(!setup.fresh_instances),
            sender: http::Sender::default(),
            state: state::Stores::new(setup.data_folder),
            tasks: tasks::Tasks::default(),
            injections: inject::Rates::default(),
            log_rates: log::Rates::default(),
            questions: Limiter::new(limits::QUESTIONS_A_SECOND, Duration::from_secs(1)),
            denials: Limiter::new(limits::DENIALS_A_MINUTE, MINUTE),
            deadline: setup.deadline.unwrap_or(Duration::MAX),
            manifest: setup.manifest,
            program: setup.program,
            mounts: setup.mounts,
            bridge: setup.bridge,
        });
        plugin.report_problems(&plugin.last_grants());
        Ok((plugin, runtime))
    }

    /// What Hermes is given for a call, or why there is nothing. A guard that fails has an answer: it closes.
    pub async fn answer(self: &Arc<Self>, request: Request, caller: Option<Arc<dyn Caller>>) -> Result<Value, String> {
        let Some(entry) = self.routes.find(request.kind, &request.name) else {
            let kind = format!("{:?}", request.kind).to_lowercase();
            return Err(format!("{} declares no {kind} named {:?}", self.manifest.name, request.name));
        };
        if !entry.takes(&request) {
            return Ok(Value::Null);
        }
        let (request, context) = entry.trim(request);
        let purpose = match entry.export {
            Export::Tools => Purpose::Tool(request.name.clone()),
            Export::ComputerProvider => Purpose::Computer(exports::computer::phase(&request.name).into()),
            _ => Purpose::Other,
        };
        let call = Call::new(self, purpose, entry.sees.clone(), context, caller, entry.deadline.min(self.deadline));
        self.pool.answer(&call, request).await.or_else(|failure| {
            let cause = escape_text(&self.redact(&failure.to_string(), limits::NOTICE_BYTES));
            match entry.export {
                Export::Guard => {
                    self.log(Level::Error, &format!("its guard failed: {cause}"));
                    Ok(exports::guard::closed(&self.manifest, &cause))
                }
                // An error reaches the chat or the model as an answer would.
                Export::Commands => Err(disarm_media(&cause, "")),
                _ => Err(disarm_result("", &cause, "")),
            }
        })
    }

    /// Lets queued work finish, for at most `patience`, then stops the tasks and writes out the record.
    pub async fn finish(&self, patience: Duration) {
        if tokio::time::timeout(patience, self.drain()).await.is_err() {
            self.log(Level::Warning, "some of its queued work was not finished when it stopped");
        }
        self.tasks.cancel_all();
        self.activity.flush();
    }

    /// Waits until no call is running, and lets no other begin.
    pub(crate) async fn quiesce(&self) {
        self.pool.close().await;
    }

    /// The grants as they were last read.
    pub(crate) fn last_grants(&self) -> Arc<Grants> {
        self.grants.lock().0.clone()
    }

    /// The same, if they were read a moment ago.
    pub(crate) fn recent_grants(&self) -> Option<Arc<Grants>> {
        let (grants, read) = &*self.grants.lock();
        (read.elapsed() < limits::TASK_SETTINGS_AGE).then(|| grants.clone())
    }

    /// The grants for these values, rebuilt only if they have changed.
    pub(crate) fn grants_for(&self, inputs: Inputs) -> Arc<Grants> {
        let mut grants = self.last_grants();
        if grants.inputs != inputs {
            grants = Arc::new(Grants::new(&self.manifest, inputs));
            self.report_problems(&grants);
        }
        *self.grants.lock() = (grants.clone(), Instant::now());
        grants
    }

    fn report_problems(&self, grants: &Grants) {
        for problem in grants.config.problems().iter().chain(grants.allowlist.problems()) {
            self.log(Level::Warning, problem);
        }
    }

    /// `text` without any of the plugin's secrets, then cut to `most` bytes.
    pub(crate) fn redact(&self, text: &str, most: usize) -> String {
        // Twice the limit is enough to see a secret that the cut would split.
        let start = &text[..text.floor_char_boundary(2 * most)];
        limits::clip(&self.last_grants().redactor.text(start), most)
    }
}
