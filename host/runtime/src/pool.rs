//! Runs each call on an idle instance or a new one, so that a slow call holds up no other.

use futures::future::poll_immediate;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::call::Call;
use crate::exports;
use crate::instance::{Instance, supervise};
use crate::limits;
use crate::request::{Failure, Routed};

pub(crate) struct Pool {
    /// Boxed so that taking one moves a pointer. The last is the warmest.
    #[allow(clippy::vec_box)]
    idle: Mutex<Vec<Box<Instance>>>,
    places: Semaphore,
    reuse: bool,
}

impl Pool {
    pub(crate) fn new(reuse: bool) -> Self {
        Self { idle: Mutex::default(), places: Semaphore::new(limits::INSTANCES), reuse }
    }

    /// One deadline covers the wait for an instance, guest code and the host's own waits.
    pub(crate) async fn answer(&self, call: &Call, request: Routed) -> Result<Value, Failure> {
        let mut work = std::pin::pin!(supervise(call, self.run(call, request), |_| call.check_deadline()));
        // Most calls never wait, and so need no timer.
        if let Some(outcome) = poll_immediate(&mut work).await {
            return outcome;
        }
        loop {
            match tokio::time::timeout_at(call.deadline().into(), &mut work).await {
                Ok(outcome) => return outcome,
                // The deadline moves while a human is asked.
                Err(_) => call.check_deadline()?,
            }
        }
    }

    /// Waits for the calls that are running, and keeps every place for good.
    pub(crate) async fn close(&self) {
        self.places.acquire_many(limits::INSTANCES as u32).await.expect("never closed").forget();
    }

    /// Dropping this future drops the instance, and with it its connections.
    async fn run(&self, call: &Call, request: Routed) -> Result<Value, Failure> {
        let _place = self.places.acquire().await.expect("never closed");
        let idle = self.idle.lock().pop();
        let mut instance = match idle {
            Some(instance) => instance,
            None => Box::pin(Instance::new(call)).await?,
        };
        instance.enter(call);
        let outcome = exports::answer(&mut instance, call, request).await;
        let outcome = instance.leave(outcome);
        if self.reuse && !matches!(outcome, Err(Failure::Crashed(_))) && instance.is_worth_reusing() {
            self.idle.lock().push(instance);
        }
        outcome
    }
}
