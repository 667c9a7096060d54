//! Calls that return nothing. The agent does not wait for them, and each session's run in order.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore};

use crate::bridge::Level;
use crate::limits;
use crate::plugin::Plugin;
use crate::request::Request;

pub(crate) struct Queue {
    waiting: Mutex<Waiting>,
    running: Semaphore,
    emptied: Notify,
}

#[derive(Default)]
struct Waiting {
    /// A session is here for as long as a task works through its calls.
    lanes: HashMap<String, VecDeque<(Request, usize)>>,
    calls: usize,
    bytes: usize,
}

impl Queue {
    pub(crate) fn new() -> Self {
        Self { waiting: Mutex::default(), running: Semaphore::new(limits::QUEUE_LANES), emptied: Notify::new() }
    }

    fn next(&self, session: &str) -> Option<Request> {
        let mut waiting = self.waiting.lock();
        let Some((request, bytes)) = waiting.lanes.get_mut(session)?.pop_front() else {
            waiting.lanes.remove(session);
            self.emptied.notify_waiters();
            return None;
        };
        waiting.calls -= 1;
        waiting.bytes -= bytes;
        Some(request)
    }
}

impl Plugin {
    /// Queues a call of about `bytes` behind the session's earlier ones. A full queue drops it, and says so.
    pub fn enqueue(self: &Arc<Self>, session: String, request: Request, bytes: usize) {
        let mut waiting = self.queue.waiting.lock();
        if waiting.calls >= limits::QUEUE_CALLS || waiting.bytes + bytes > limits::QUEUE_BYTES {
            drop(waiting);
            return self.log(Level::Warning, &format!("its queue is full, so it missed {}", request.name));
        }
        waiting.calls += 1;
        waiting.bytes += bytes;
        let lane = waiting.lanes.entry(session).or_insert_with_key(|session| {
            self.executor.spawn(self.clone().work_through(session.clone()));
            VecDeque::new()
        });
        lane.push_back((request, bytes));
    }

    async fn work_through(self: Arc<Self>, session: String) {
        while let Some(request) = self.queue.next(&session) {
            let _place = self.queue.running.acquire().await;
            let name = request.name.clone();
            if let Err(cause) = self.answer(request, None).await {
                self.log(Level::Warning, &format!("{name} failed: {cause}"));
            }
        }
    }

    /// Waits if the queue is nearly full, for a driver that can afford to.
    pub async fn make_room(&self) {
        if self.queue.waiting.lock().calls >= limits::QUEUE_CALLS / 2 {
            self.drain().await;
        }
    }

    /// Waits until no queued call is left.
    pub async fn drain(&self) {
        loop {
            let emptied = self.queue.emptied.notified();
            if self.queue.waiting.lock().lanes.is_empty() {
                return;
            }
            emptied.await;
        }
    }
}
