//! Every field that can be sent to a plugin, under its data class. What is not here is never sent.
//!
//! A field that mixes kinds of data is under a class that admits to all of them: a tool's error text is part of its
//! result, and a model's response holds tool calls. Left out on purpose are `pre_gateway_dispatch` (live objects,
//! from senders that are not yet authorised), `base_url` (it can hold a key), `middleware_trace` and `original_args`
//! (they would get round a hook's `arguments`).

use super::DataClass::{
    self, Chat, ChatEvents, Errors, FileNames, History, Kanban, MemoryWrites, ModelRequests, ModelResponses, Prompts,
    Reply, Sender, Session, Status, Subagents, ToolArgs, ToolNames, ToolResults, UserMessage,
};
use super::{Effect, Export, Fields};

/// One Hermes hook.
#[derive(Debug)]
pub struct HookSpec {
    /// Hermes's name for it.
    pub name: &'static str,
    /// Its fields, by class.
    pub fields: Fields,
    /// The export whose answer counts, and what the answer can do.
    pub answer: Option<(Export, &'static [Effect])>,
    /// Whether it fires for a tool call, and so takes a `tools` filter.
    pub is_per_tool: bool,
    /// Whether `events` has a case for it.
    pub is_event: bool,
    /// Whether Hermes 0.19 lacks it, and the bridge has no substitute.
    pub needs_newer_hermes: bool,
}

const fn hook(name: &'static str, fields: Fields) -> HookSpec {
    HookSpec { name, fields, answer: None, is_per_tool: false, is_event: false, needs_newer_hermes: false }
}

impl HookSpec {
    const fn answered(self, export: Export, effects: &'static [Effect]) -> Self {
        Self { answer: Some((export, effects)), ..self }
    }

    const fn per_tool(self) -> Self {
        Self { is_per_tool: true, ..self }
    }

    const fn event(self) -> Self {
        Self { is_event: true, ..self }
    }

    const fn newer(self) -> Self {
        Self { needs_newer_hermes: true, ..self }
    }
}

type Group = (DataClass, &'static [&'static str]);

const IDS: Group = (Session, &["session_id", "task_id", "turn_id", "tool_call_id", "api_request_id", "platform"]);
const SESSION_KEY: Group = (Chat, &["session_key"]);
const TOOL_CALL: Fields = &[IDS, (ToolNames, &["tool_name"]), (ToolArgs, &["args"])];
const TOOL_OUTCOME: Fields = &[
    IDS,
    (ToolNames, &["tool_name"]),
    (ToolArgs, &["args"]),
    (ToolResults, &["result", "error_message"]),
    (Status, &["status", "error_type", "duration_ms"]),
];
const SESSION_CHANGE: Fields = &[IDS, (Session, &["old_session_id", "new_session_id"]), (Status, &["reason"])];
const APPROVAL: Fields = &[
    IDS,
    SESSION_KEY,
    (Prompts, &["command", "description", "pattern_key", "pattern_keys"]),
    (Status, &["surface", "coalesced", "choice", "decided_by"]),
];
const HUMAN_INPUT: Fields =
    &[IDS, SESSION_KEY, (Session, &["request_id"]), (Prompts, &["prompt"]), (Status, &["kind", "outcome"])];
const ATTEMPT: Group =
    (Status, &["model", "provider", "api_mode", "api_call_count", "retry_count", "message_count", "started_at"]);
const AUXILIARY: Group = (Status, &["aux_task", "streaming"]);
const REQUEST: Group = (ModelRequests, &["request", "request_messages", "system_prompt"]);
const REQUEST_SIZE: Group = (Status, &["tool_count", "approx_input_tokens", "request_char_count", "max_tokens"]);
const RESPONSE: Group = (ModelResponses, &["response"]);
const RESPONSE_TIME: Group = (Status, &["ended_at", "api_duration", "first_chunk_at"]);
const RESPONSE_SIZE: Group =
    (Status, &["finish_reason", "response_model", "usage", "assistant_content_chars", "assistant_tool_call_count"]);
const STREAM: Group = (Status, &["iteration", "model", "provider"]);
const STREAM_IDS: Group = (Session, &["session_id", "turn_id", "surface"]);
const SUBAGENT_IDS: Group =
    (Session, &["parent_session_id", "parent_turn_id", "parent_subagent_id", "child_session_id", "child_subagent_id"]);
const PROFILE: Group = (Session, &["profile_name"]);
const KANBAN_TASK: Group = (Kanban, &["task_id", "board", "assignee", "run_id"]);

/// The hooks that a manifest may declare.
pub const HOOKS: &[HookSpec] = &[
    hook("tool_request", TOOL_CALL).per_tool().answered(Export::ArgumentRewriter, &[Effect::RewriteArgs]),
    hook("pre_tool_call", TOOL_CALL).per_tool().answered(Export::Guard, &[Effect::Block, Effect::Ask]),
    hook("post_tool_call", TOOL_OUTCOME).per_tool(),
    hook("transform_tool_result", TOOL_OUTCOME).per_tool().answered(Export::ResultRewriter, &[Effect::RewriteResults]),
    hook(
        "transform_terminal_output",
        &[IDS, (ToolArgs, &["command"]), (ToolResults, &["output"]), (Status, &["returncode", "env_type"])],
    )
    .answered(Export::TerminalRewriter, &[Effect::RewriteResults]),
    hook(
        "pre_llm_call",
        &[
            IDS,
            (Session, &["parent_session_id"]),
            (Sender, &["sender_id"]),
            (UserMessage, &["user_message"]),
            (History, &["conversation_history"]),
            (Status, &["is_first_turn", "model"]),
        ],
    )
    .event()
    .answered(Export::ContextAdder, &[Effect::AddContext]),
    hook("transform_llm_output", &[IDS, (Reply, &["response_text"]), (Status, &["model"])])
        .answered(Export::ReplyRewriter, &[Effect::RewriteReply]),
    hook(
        "post_llm_call",
        &[
            IDS,
            (UserMessage, &["user_message"]),
            (Reply, &["assistant_response"]),
            (History, &["conversation_history"]),
            (Status, &["model"]),
        ],
    )
    .event(),
    hook(
        "pre_verify",
        &[
            IDS,
            (Reply, &["final_response"]),
            (FileNames, &["changed_paths"]),
            (Status, &["model", "coding", "attempt"]),
        ],
    ),
    hook("on_session_start", &[IDS, (Status, &["model"])]).event(),
    hook(
        "on_session_end",
        &[IDS, (Status, &["completed", "interrupted", "failed", "turn_exit_reason", "reason", "model"])],
    )
    .event(),
    hook("on_session_reset", SESSION_CHANGE).event(),
    hook("on_session_finalize", SESSION_CHANGE).event(),
    hook("on_human_input_request", HUMAN_INPUT).event(),
    hook("on_human_input_resolved", HUMAN_INPUT).event(),
    hook("pre_approval_request", APPROVAL),
    hook("post_approval_response", APPROVAL),
    hook(
        "pre_api_request",
        &[IDS, ATTEMPT, REQUEST, REQUEST_SIZE, (UserMessage, &["user_message"]), (History, &["conversation_history"])],
    ),
    hook("post_api_request", &[IDS, ATTEMPT, RESPONSE, RESPONSE_TIME, RESPONSE_SIZE, (Status, &["context_length"])]),
    hook(
        "api_request_error",
        &[
            IDS,
            ATTEMPT,
            RESPONSE_TIME,
            (ModelRequests, &["request"]),
            (Errors, &["error"]),
            (Status, &["status_code", "retryable", "max_retries", "reason"]),
        ],
    )
    .event(),
    hook("subagent_start", &[SUBAGENT_IDS, (Subagents, &["child_goal"]), (Status, &["child_role"])]),
    hook(
        "subagent_stop",
        &[
            SUBAGENT_IDS,
            (Subagents, &["child_summary"]),
            (History, &["tool_call_history"]),
            (Status, &["child_role", "child_status", "duration_ms"]),
        ],
    ),
    hook("kanban_task_claimed", &[PROFILE, KANBAN_TASK]),
    hook("kanban_task_completed", &[PROFILE, KANBAN_TASK, (Kanban, &["summary"])]),
    hook("kanban_task_blocked", &[PROFILE, KANBAN_TASK, (Kanban, &["reason"])]),
    hook("pre_auxiliary_call", &[IDS, ATTEMPT, AUXILIARY, REQUEST, REQUEST_SIZE]).newer(),
    hook(
        "post_auxiliary_call",
        &[
            IDS,
            ATTEMPT,
            AUXILIARY,
            RESPONSE,
            RESPONSE_TIME,
            RESPONSE_SIZE,
            (Errors, &["error"]),
            (Status, &["error_type"]),
        ],
    )
    .newer(),
    hook(
        "transform_api_error_classification",
        &[
            (Errors, &["error_message", "error_body"]),
            (Status, &["provider", "model", "status_code", "error_type", "error_code"]),
            (Status, &["approx_tokens", "context_length", "num_messages"]),
        ],
    )
    .newer(),
    hook("on_stream_start", &[STREAM_IDS, STREAM]).newer(),
    hook("on_stream_delta", &[STREAM_IDS, STREAM, (ModelResponses, &["delta"]), (Status, &["kind"])]).newer(),
    hook(
        "on_stream_end",
        &[STREAM_IDS, STREAM, (Reply, &["final_text"]), (Errors, &["error"]), (Status, &["finished"])],
    )
    .newer(),
    hook("on_interim_message", &[STREAM_IDS, STREAM, (Reply, &["text"]), (Status, &["already_streamed"])]).newer(),
    hook(
        "pre_command",
        &[IDS, SESSION_KEY, (UserMessage, &["command", "alias_used", "args_raw"]), (Status, &["surface"])],
    )
    .newer(),
    hook(
        "pre_transcription",
        &[
            (FileNames, &["file_path"]),
            (ModelRequests, &["prompt"]),
            (Status, &["provider", "model", "language", "source"]),
        ],
    )
    .newer(),
    hook(
        "on_skill_lifecycle",
        &[
            IDS,
            (ToolNames, &["skill_name"]),
            (Status, &["action", "provenance", "use_count", "reused", "reuse_after_patch"]),
        ],
    )
    .newer(),
    hook("agent_loop_stopped", &[IDS, SESSION_KEY, (Status, &["reason", "invalidation_reason"])]).newer(),
    hook(
        "post_gateway_admission",
        &[IDS, SESSION_KEY, (UserMessage, &["text"]), (ChatEvents, &["source", "message_id"])],
    )
    .newer(),
    hook("gateway_platform_event", &[IDS, (ChatEvents, &["payload"]), (Status, &["event_type"])]).newer(),
    hook(
        "on_room_member_activity",
        &[
            IDS,
            (Chat, &["room_id", "thread_id", "member_id"]),
            (History, &["payload"]),
            (Status, &["kind", "seq", "execution_generation"]),
        ],
    )
    .newer(),
    hook("on_kanban_task_updated", &[PROFILE, KANBAN_TASK, (Kanban, &["changed_fields"])]).newer(),
    hook(
        "on_kanban_worker_spawned",
        &[PROFILE, KANBAN_TASK, (FileNames, &["workspace_path"]), (Status, &["worker_pid"])],
    )
    .newer(),
    hook(
        "on_kanban_worker_exited",
        &[PROFILE, KANBAN_TASK, (Status, &["worker_pid", "exit_kind", "exit_code", "outcome", "retry_status"])],
    )
    .newer(),
    hook(
        "on_kanban_worker_stale_claim",
        &[PROFILE, KANBAN_TASK, (Status, &["worker_pid", "heartbeat_stale", "retry_status"])],
    )
    .newer(),
    hook("on_kanban_dispatch_tick", &[PROFILE, (Kanban, &["board"]), (Status, &["dry_run", "outcome"])]).newer(),
];

/// One method of Hermes's `MemoryProvider`.
#[derive(Debug)]
pub struct MemoryMethod {
    /// Hermes's name for it.
    pub name: &'static str,
    /// Its fields, by class.
    pub fields: Fields,
    pub(super) always: &'static [&'static str],
    pub(super) queued: bool,
    pub(super) needs_effect: Option<Effect>,
    pub(super) needs_class: Option<DataClass>,
}

const fn method(name: &'static str, fields: Fields) -> MemoryMethod {
    MemoryMethod { name, fields, always: &[], queued: true, needs_effect: None, needs_class: None }
}

const fn recall(name: &'static str, fields: Fields) -> MemoryMethod {
    MemoryMethod { queued: false, needs_effect: Some(Effect::AddContext), ..method(name, fields) }
}

/// The methods that reach a memory provider.
pub const MEMORY_METHODS: &[MemoryMethod] = &[
    MemoryMethod { queued: false, ..method("initialize", &[]) },
    recall("system_prompt_block", &[]),
    recall("prefetch", &[(UserMessage, &["query"])]),
    method("on_turn_start", &[(UserMessage, &["message"])]),
    method("sync_turn", &[(UserMessage, &["user_content"]), (Reply, &["assistant_content"]), (History, &["messages"])]),
    method("queue_prefetch", &[(UserMessage, &["query"])]),
    MemoryMethod {
        needs_class: Some(MemoryWrites),
        ..method("on_memory_write", &[(MemoryWrites, &["action", "target", "content", "previous", "fragment"])])
    },
    MemoryMethod { needs_class: Some(Subagents), ..method("on_delegation", &[(Subagents, &["task", "result"])]) },
    method("on_pre_compress", &[(History, &["messages"])]),
    MemoryMethod { always: &["reset"], ..method("on_session_switch", &[(Session, &["previous_session_id"])]) },
    method("on_session_end", &[(History, &["messages"])]),
];
