//! One instance of a plugin: its store, its limits and its exports.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::time::{Duration, Instant};

use anyhow::Context;
use hermes_wasm_policy::data::Export;
use hermes_wasm_policy::manifest::Manifest;
use wasmtime::component::{InstancePre, ResourceTable};
use wasmtime::{ResourceLimiter, Store, UpdateDeadline};
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use crate::bindings::{guest, types};
use crate::bridge::Level;
use crate::call::{Call, Purpose};
use crate::capabilities::http;
use crate::console::Console;
use crate::limits;
use crate::request::Failure;

pub(crate) struct Instance {
    pub(crate) store: Store<HostState>,
    pub(crate) exports: Exports,
}

/// What the host keeps for one instance. Each capability implements its import on this.
pub(crate) struct HostState {
    wasi: WasiCtx,
    http: WasiHttpCtx,
    hooks: http::Hooks,
    table: ResourceTable,
    budget: Budget,
    console: Console,
}

impl Instance {
    /// A fresh instance, in `call`. It has no environment, arguments, input or sockets.
    pub(crate) async fn new(call: &Call) -> Result<Box<Self>, Failure> {
        let plugin = &call.plugin;
        let console = Console::default();
        let mut wasi = WasiCtx::builder();
        wasi.stdout(console.clone()).stderr(console.clone());
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        for mount in &plugin.mounts {
            let permissions = if mount.writable { FsPerms::ReadWrite } else { FsPerms::ReadOnly };
            wasi.preopened_dir(&mount.host_path, &mount.guest_path, permissions)?;
        }
        let mut table = ResourceTable::new();
        table.set_max_capacity(limits::HANDLES);
        let shared_memory = matches!(call.purpose, Purpose::Task).then(|| plugin.tasks.memory.clone());
        let budget = Budget { memory: 0, table_elements: 0, shared_memory };
        let mut hooks = http::Hooks::default();
        hooks.call = Some(call.clone());
        let state = HostState { wasi: wasi.build(), http: WasiHttpCtx::new(), hooks, table, budget, console };

        let mut store = Store::new(plugin.program.linked.engine(), state);
        store.limiter(|state| &mut state.budget);
        store.set_hostcall_fuel(limits::MESSAGE_BYTES);
        store.set_max_component_handles(2 * limits::HANDLES);
        // Yielding lets the deadline, a cancellation and other work be noticed.
        store.epoch_deadline_callback(|_| Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now()))));
        store.set_epoch_deadline(1);
        let instance = plugin.program.linked.instantiate_async(&mut store).await?;
        let exports = plugin.program.exports.load(&mut store, &instance)?;
        Ok(Box::new(Self { store, exports }))
    }

    /// Makes `call` the one whose permissions and context apply.
    pub(crate) fn enter(&mut self, call: &Call) {
        self.store.data_mut().hooks.call = Some(call.clone());
        self.store.set_epoch_deadline(1);
    }

    /// Ends the call. What the guest printed is logged, or explains its trap.
    pub(crate) fn leave<T>(&mut self, outcome: Result<T, Failure>) -> Result<T, Failure> {
        let state = self.store.data_mut();
        let call = state.hooks.call.take().expect("a call in progress");
        match (outcome, state.console.take()) {
            (Err(Failure::Crashed(cause)), Some(printed)) => Err(Failure::Crashed(format!("{printed}\n{cause}"))),
            (outcome, printed) => {
                // An entry for each line keeps a traceback readable. A secret can span lines, so it goes first.
                let printed = printed.map(|printed| call.plugin.redact(&printed, limits::LOG_LINE_BYTES));
                printed
                    .iter()
                    .flat_map(|text| text.lines())
                    .for_each(|line| call.plugin.log_for_guest(Level::Info, line));
                outcome
            }
        }
    }

    pub(crate) fn is_worth_reusing(&self) -> bool {
        // Dropping the instance closes what it left open, so no request outlives its call.
        let state = self.store.data();
        state.budget.memory <= limits::REUSED_MEMORY_BYTES && !state.hooks.has_open_requests()
    }
}

/// Drives guest code, which the ticker can then interrupt. `after_step` is told how long each step computed, and may
/// stop a guest that is not yet done.
pub(crate) async fn supervise<T>(
    call: &Call,
    guest_code: impl Future<Output = Result<T, Failure>>,
    mut after_step: impl FnMut(Duration) -> Result<(), Failure>,
) -> Result<T, Failure> {
    let mut guest_code = pin!(guest_code);
    poll_fn(|context| {
        let start = Instant::now();
        let step = call.plugin.ticker.during(|| guest_code.as_mut().poll(context));
        match (step, after_step(start.elapsed())) {
            (Poll::Pending, Err(failure)) => Poll::Ready(Err(failure)),
            (step, _) => step,
        }
    })
    .await
}

impl HostState {
    /// The call in progress. Guest code runs only inside one.
    pub(crate) fn call(&self) -> &Call {
        self.hooks.call.as_ref().expect("a call in progress")
    }
}

impl types::Host for HostState {}

impl WasiView for HostState {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for HostState {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { ctx: &mut self.http, table: &mut self.table, hooks: &mut self.hooks }
    }
}

/// Sums over all of an instance's memories and tables, since a component can have many.
struct Budget {
    memory: usize,
    table_elements: usize,
    /// For a task, the memory of all tasks.
    shared_memory: Option<Arc<AtomicUsize>>,
}

impl ResourceLimiter for Budget {
    fn memory_growing(&mut self, current: usize, desired: usize, _most: Option<usize>) -> wasmtime::Result<bool> {
        let growth = desired - current;
        if growth > limits::MEMORY_BYTES - self.memory {
            wasmtime::bail!("it passed its memory limit of {} MiB", limits::MEMORY_BYTES >> 20);
        }
        self.memory += growth;
        if let Some(shared) = &self.shared_memory
            && shared.fetch_add(growth, Relaxed) + growth > limits::TASK_MEMORY_BYTES
        {
            wasmtime::bail!("its tasks passed their memory limit of {} MiB", limits::TASK_MEMORY_BYTES >> 20);
        }
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _most: Option<usize>) -> wasmtime::Result<bool> {
        self.table_elements = self.table_elements.saturating_add(desired - current);
        if self.table_elements > limits::TABLE_ELEMENTS {
            wasmtime::bail!("it passed its limit of {} table elements", limits::TABLE_ELEMENTS);
        }
        Ok(true)
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        if let Some(shared) = &self.shared_memory {
            shared.fetch_sub(self.memory, Relaxed);
        }
    }
}

macro_rules! exports {
    ($($export:ident: $module:ident,)*) => {
        /// Where the exports that the manifest needs are. No other is ever called.
        pub(crate) struct ExportIndices {
            $($module: Option<guest::$module::GuestIndices>,)*
        }

        /// Those exports, in one instance.
        pub(crate) struct Exports {
            $($module: Option<guest::$module::Guest>,)*
        }

        impl ExportIndices {
            pub(crate) fn find(linked: &InstancePre<HostState>, manifest: &Manifest) -> anyhow::Result<Self> {
                let needed = manifest.needed_exports();
                Ok(Self {$(
                    $module: needed
                        .iter()
                        .find(|(export, _)| *export == Export::$export)
                        .map(|(export, key)| {
                            guest::$module::GuestIndices::new(linked).map_err(anyhow::Error::from).with_context(|| {
                                format!("the manifest's `{key}` needs the export `{}`", export.interface())
                            })
                        })
                        .transpose()?,
                )*})
            }

            fn load(
                &self,
                store: &mut Store<HostState>,
                instance: &wasmtime::component::Instance,
            ) -> wasmtime::Result<Exports> {
                Ok(Exports {
                    $($module: self.$module.as_ref().map(|found| found.load(&mut *store, instance)).transpose()?,)*
                })
            }
        }

        impl Exports {$(
            pub(crate) fn $module(&self) -> &guest::$module::Guest {
                self.$module.as_ref().expect("only declared calls are routed")
            }
        )*}
    };
}

exports! {
    Guard: guard,
    ArgumentRewriter: argument_rewriter,
    ResultRewriter: result_rewriter,
    TerminalRewriter: terminal_rewriter,
    ReplyRewriter: reply_rewriter,
    ContextAdder: context_adder,
    Events: events,
    Observer: observer,
    Tools: tools,
    Commands: commands,
    Cli: cli,
    Worker: worker,
    MemoryProvider: memory_provider,
    ComputerProvider: computer_provider,
}
