//! Advances the engine's epoch while guests run, which is what interrupts one that computes without end.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(50);

/// The thread outlasts a call by this many ticks, so that the hooks of one turn do not each pay to wake it.
const LINGER_TICKS: u32 = 20;

pub(crate) struct Ticker {
    state: Arc<State>,
    thread: Thread,
}

#[derive(Default)]
struct State {
    running: AtomicUsize,
    used: AtomicBool,
    parked: AtomicBool,
}

impl Ticker {
    pub(crate) fn start(engine: Engine) -> std::io::Result<Self> {
        let state = Arc::new(State::default());
        let shared = state.clone();
        let thread = thread::Builder::new().spawn(move || tick(&engine, &shared))?.thread().clone();
        Ok(Self { state, thread })
    }

    /// Keeps the epoch advancing during `guest_code`.
    pub(crate) fn during<T>(&self, guest_code: impl FnOnce() -> T) -> T {
        self.state.running.fetch_add(1, SeqCst);
        self.state.used.store(true, SeqCst);
        if self.state.parked.load(SeqCst) {
            self.thread.unpark();
        }
        let result = guest_code();
        self.state.running.fetch_sub(1, SeqCst);
        result
    }
}

fn tick(engine: &Engine, state: &State) {
    let mut quiet_ticks = 0;
    loop {
        thread::sleep(TICK);
        engine.increment_epoch();
        quiet_ticks = if state.used.swap(false, SeqCst) { 0 } else { quiet_ticks + 1 };
        if quiet_ticks >= LINGER_TICKS {
            state.parked.store(true, SeqCst);
            if state.running.load(SeqCst) == 0 {
                thread::park();
            }
            state.parked.store(false, SeqCst);
            quiet_ticks = 0;
        }
    }
}
