//! `tasks`: background work, each run in an instance of its own.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};

use hermes_wasm_policy::manifest::TaskStart;
use parking_lot::Mutex;
use tokio::task::AbortHandle;

use crate::bindings::Error;
use crate::bindings::imports::tasks::Host;
use crate::bridge::Level;
use crate::call::{Call, Purpose};
use crate::instance::{HostState, Instance, supervise};
use crate::limits;
use crate::plugin::Plugin;
use crate::rate::{MINUTE, Window};
use crate::request::{Failure, Fields};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// A task's name and payload.
type Run = (String, String);

pub(crate) struct Tasks {
    computing: Mutex<Window<Duration>>,
    running: Mutex<HashMap<Run, Running>>,
    pub(crate) memory: Arc<AtomicUsize>,
}

struct Running {
    handle: AbortHandle,
    /// It was spawned again meanwhile, perhaps too late to see the work that it was spawned for.
    again: bool,
}

impl Default for Tasks {
    fn default() -> Self {
        Self { computing: Mutex::new(Window::new(MINUTE)), running: Mutex::default(), memory: Arc::default() }
    }
}

impl Tasks {
    /// Adds to the time that all runs have computed. Past `allowance`, gives how long they have to rest.
    fn charge(&self, time: Duration, allowance: Duration) -> Option<Duration> {
        let mut computing = self.computing.lock();
        *computing.sum() += time;
        (*computing.sum() > allowance).then(|| computing.rest())
    }

    pub(crate) fn cancel_all(&self) {
        self.running.lock().drain().for_each(|(_, running)| running.handle.abort());
    }

    /// Forgets the calling run, unless it has to go once more. A cancelled run's place may be another's by now.
    fn end(&self, run: &Run) -> bool {
        let mut running = self.running.lock();
        let own = running.get_mut(run).filter(|running| running.handle.id() == tokio::task::id());
        match own.map(|running| std::mem::take(&mut running.again)) {
            Some(true) => false,
            Some(false) => running.remove(run).is_some(),
            None => true,
        }
    }
}

impl Plugin {
    /// Starts the tasks that start by themselves in a gateway, or in an interactive session.
    pub fn start_tasks(self: &Arc<Self>, place: TaskStart) {
        for (name, task) in &self.manifest.tasks {
            if task.start == Some(place) || task.start == Some(TaskStart::Session) {
                let _ = self.spawn((name.clone(), String::new()));
            }
        }
    }

    fn spawn(self: &Arc<Self>, run: Run) -> Result<bool, Error> {
        let mut running = self.tasks.running.lock();
        if let Some(running) = running.get_mut(&run) {
            running.again = true;
            return Ok(false);
        }
        if running.len() >= limits::TASKS {
            return Err(Error::Limit(format!("the limit of {} tasks is reached", limits::TASKS)));
        }
        let handle = self.executor.spawn(self.clone().keep_running(run.clone())).abort_handle();
        running.insert(run, Running { handle, again: false });
        Ok(true)
    }

    async fn keep_running(self: Arc<Self>, run: Run) {
        let mut pause = FIRST_PAUSE;
        loop {
            let start = Instant::now();
            match self.run_once(&run).await {
                Ok(()) if self.tasks.end(&run) => return,
                Ok(()) => tokio::task::yield_now().await,
                Err(failure) => {
                    if start.elapsed() > LONGEST_PAUSE {
                        pause = FIRST_PAUSE;
                    }
                    self.log(
                        Level::Warning,
                        &format!("its task {} failed, and starts again in {pause:?}: {failure}", run.0),
                    );
                    tokio::time::sleep(pause).await;
                    pause = LONGEST_PAUSE.min(2 * pause);
                }
            }
        }
    }

    async fn run_once(self: &Arc<Self>, (name, payload): &Run) -> Result<(), Failure> {
        let allowance = limits::TASK_CPU.min(self.deadline);
        if let Some(rest) = self.tasks.charge(Duration::ZERO, allowance) {
            tokio::time::sleep(rest).await;
        }
        let sees = Arc::new(self.manifest.sees.clone());
        let call = Call::new(self, Purpose::Task, sees, Fields::new(), None, Duration::ZERO);
        let work = async {
            let mut instance = Box::pin(Instance::new(&call)).await?;
            let outcome = instance.exports.worker().call_run(&mut instance.store, name, payload).await;
            instance.leave(outcome.map_err(Failure::from).and_then(|outcome| Ok(outcome?)))
        };
        supervise(&call, work, |step| match self.tasks.charge(step, allowance) {
            Some(_) => {
                Err(Failure::Crashed(format!("its tasks passed their limit of {allowance:?} of computing in a minute")))
            }
            None => Ok(()),
        })
        .await
    }
}

impl Host for HostState {
    async fn spawn(&mut self, name: String, payload: String) -> Result<bool, Error> {
        let call = self.call();
        if !call.plugin.manifest.tasks.contains_key(&name) {
            let name = limits::name(&name);
            return Err(call.deny(format!("starting the task {name}"), Some(format!("[tasks.{name}]"))));
        }
        if payload.len() > limits::PAYLOAD_BYTES {
            return Err(Error::Limit(format!("a payload passes the limit of {} KiB", limits::PAYLOAD_BYTES >> 10)));
        }
        call.plugin.spawn((name, payload))
    }

    async fn cancel(&mut self, name: String, payload: String) {
        if let Some(running) = self.call().plugin.tasks.running.lock().remove(&(name, payload)) {
            running.handle.abort();
        }
    }
}
