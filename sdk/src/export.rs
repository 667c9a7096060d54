/// Names the functions that the host can call, such as `export!(guard: check, commands: answer)`.
///
/// | Key | In the manifest | Function |
/// |---|---|---|
/// | `guard` | `pre_tool_call` that may `block` or `ask` | `fn(ToolCall) -> Result<Verdict>` |
/// | `rewrite_arguments` | `tool_request` | `fn(ToolCall) -> Result<Vec<Argument>>` |
/// | `rewrite_result` | `transform_tool_result` | `fn(ToolCall, Vec<Part>) -> Result<Option<Vec<Part>>>` |
/// | `rewrite_terminal` | `transform_terminal_output` | `fn(TerminalRun) -> Result<Option<String>>` |
/// | `rewrite_reply` | `transform_llm_output` | `fn(&str) -> Result<Option<String>>` |
/// | `add_context` | `pre_llm_call` that may `add-context` | `fn(Turn) -> Result<Option<String>>` |
/// | `events` | turn, session and human-input hooks | `fn(events::Event) -> Result<()>` |
/// | `observer` | other hooks without `may` | `fn(hook: &str, fields: impl Deserialize) -> Result<()>` |
/// | `tools` | `[tools]` | `fn(name: &str, arguments: impl Deserialize) -> Result<Vec<Part>>` |
/// | `commands` | `[commands]` | `fn(name: &str, arguments: &str) -> Result<String>` |
/// | `cli` | `[cli]` | `fn(name: &str, arguments: Vec<String>) -> Result<Output>` |
/// | `worker` | `[tasks]` | `fn(name: &str, payload: &str) -> Result<()>` |
/// | `memory` | `[memory]` | a type that implements [`memory::Provider`](crate::memory::Provider) |
/// | `computer` | `[computer_use]` | a type that implements [`computer::Provider`](crate::computer::Provider) |
#[macro_export]
macro_rules! export {
    ($($key:ident: $target:path),+ $(,)?) => { $($crate::__export_one!($key: $target);)+ };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __export_one {
    (guard: $f:path) => {
        $crate::__implement!(
            guard,
            export_guard,
            fn check(call: $crate::ToolCall) -> $crate::Verdict {
                $f(call)
            }
        );
    };
    (rewrite_arguments: $f:path) => {
        $crate::__implement!(
            argument_rewriter,
            export_argument_rewriter,
            fn rewrite(call: $crate::ToolCall) -> Vec<$crate::Argument> {
                $f(call)
            }
        );
    };
    (rewrite_result: $f:path) => {
        $crate::__implement!(
            result_rewriter,
            export_result_rewriter,
            fn rewrite(call: $crate::ToolCall, outcome: Vec<$crate::Part>) -> Option<Vec<$crate::Part>> {
                $f(call, outcome)
            }
        );
    };
    (rewrite_terminal: $f:path) => {
        $crate::__implement!(
            terminal_rewriter,
            export_terminal_rewriter,
            fn rewrite(run: $crate::TerminalRun) -> Option<String> {
                $f(run)
            }
        );
    };
    (rewrite_reply: $f:path) => {
        $crate::__implement!(
            reply_rewriter,
            export_reply_rewriter,
            fn rewrite(reply: String) -> Option<String> {
                $f(&reply)
            }
        );
    };
    (add_context: $f:path) => {
        $crate::__implement!(
            context_adder,
            export_context_adder,
            fn add(turn: $crate::Turn) -> Option<String> {
                $f(turn)
            }
        );
    };
    (events: $f:path) => {
        $crate::__implement!(
            events,
            export_events,
            fn notify(event: $crate::events::Event) -> () {
                $f(event)
            }
        );
    };
    (observer: $f:path) => {
        $crate::__implement!(
            observer,
            export_observer,
            fn observe(hook: String, fields: String) -> () {
                $f(&hook, $crate::bindings::parse(&fields)?)
            }
        );
    };
    (tools: $f:path) => {
        $crate::__implement!(
            tools,
            export_tools,
            fn call(name: String, arguments: String) -> Vec<$crate::Part> {
                $f(&name, $crate::bindings::parse(&arguments)?)
            }
        );
    };
    (commands: $f:path) => {
        $crate::__implement!(
            commands,
            export_commands,
            fn run(name: String, arguments: String) -> String {
                $f(&name, &arguments)
            }
        );
    };
    (cli: $f:path) => {
        $crate::__implement!(
            cli,
            export_cli,
            fn run(name: String, arguments: Vec<String>) -> $crate::Output {
                $f(&name, arguments)
            }
        );
    };
    (worker: $f:path) => {
        $crate::__implement!(
            worker,
            export_worker,
            fn run(name: String, payload: String) -> () {
                $f(&name, &payload)
            }
        );
    };
    (computer: $provider:path) => {
        $crate::__export_computer!($provider);
    };
    (memory: $provider:path) => {
        $crate::__implement!(
            memory_provider,
            export_memory_provider,
            fn initialize() -> () {
                <$provider as $crate::memory::Provider>::initialize()
            },
            fn system_prompt() -> String {
                <$provider as $crate::memory::Provider>::system_prompt()
            },
            fn recall(message: Vec<$crate::Part>) -> $crate::memory::Recollection {
                <$provider as $crate::memory::Provider>::recall(message)
            },
            fn notify(event: $crate::memory::MemoryEvent) -> () {
                <$provider as $crate::memory::Provider>::notify(event)
            }
        );
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __implement {
    ($interface:ident, $export:ident,
     $(fn $name:ident($($parameter:ident: $type:ty),*) -> $output:ty { $body:expr } $(,)?)+) => {
        // Native builds check the types and export nothing: their linkers refuse the symbols' names.
        #[allow(dead_code)]
        const _: () = {
            struct Exported;
            impl $crate::bindings::$interface::exports::hermes::plugin::$interface::Guest for Exported {
                $(fn $name($($parameter: $type),*) -> ::core::result::Result<$output, String> {
                    $crate::bindings::report($body)
                })+
            }
            #[cfg(target_arch = "wasm32")]
            $crate::bindings::$interface::$export!(Exported with_types_in $crate::bindings::$interface);
        };
    };
}
