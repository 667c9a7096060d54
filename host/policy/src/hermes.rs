//! Names that Hermes 0.19 to 0.22 uses for itself.

/// The stems of the JSON files that Hermes and its own plugins keep at the top of a home.
const JSON_FILES: &str = "\
    active_sessions auth channel_aliases channel_directory config credentials desktop-build-stamp \
    desktop-installed-apps gateway hermes-index hindsight honcho install-profile mem0 models_cache models_dev_cache \
    ollama_cloud_models_cache processes provider_models_cache retaindb server sessions slack_tokens sticker_cache \
    supermemory";
/// The starts of further stems.
const JSON_FAMILIES: &str = "auth_ feishu_ gateway_ google_ webhook_";

/// The first words of the variables that Hermes reads, for its providers, platforms and tools.
const VARIABLE_FAMILIES: &str = "\
    A2A ACTUAL AGENT_BROWSER AIRTABLE AI_GATEWAY ALIBABA ALL_PROXY ANTHROPIC API_SERVER ARCEE ARCEEAI AWS AZURE \
    BLUEBUBBLES BRAVE BROWSER BROWSERBASE BRV BUZZ BWS CAMOFOX CLAUDE COMMANDCODE CONNECTOR COPILOT DASHSCOPE DAYTONA \
    DEEPINFRA DEEPSEEK DINGTALK DISCORD ELEVENLABS EMAIL EXA FAL FEISHU FIRECRAWL FIREWORKS GATEWAY GEMINI GH GITHUB \
    GLM GMI GOOGLE GROQ HASS HERMES HF HINDSIGHT HONCHO HTTPS_PROXY HTTP_PROXY IRC KEENABLE KILOCODE KIMI KREA LINE \
    LINEAR LM MATRIX MATTERMOST MEM0 META MINIMAX MISTRAL MODAL MODEL NEBIUS NOTION NOUS NOVITA NTFY NVIDIA OLLAMA OP \
    OPENAI OPENCODE OPENROUTER OPENVIKING PARALLEL PERPLEXITY PHOTON PORCUPINE QQ QQBOT RAFT RAMP RETAINDB ROUTER \
    SEARXNG SIGNAL SIMPLEX SLACK SMS STEPFUN SUDO SUPERMEMORY TAVILY TEAMS TELEGRAM TENOR TERMINAL TOKENHUB \
    TOOL_GATEWAY TWILIO UPSTAGE VERTEX VOICE_TOOLS WEBHOOK WECOM WEIXIN WHATSAPP XAI XIAOMI ZAI Z_AI";

/// Words that mark a variable as something to log in with. A proxy's URL can hold a password.
const CREDENTIAL_WORDS: &str = "CREDENTIALS JSON KEY PASSWORD PROXY SECRET TOKEN TOKENS";

/// Tools whose arguments are commands or code, or decide what runs later.
pub const COMMAND_TOOLS: [&str; 12] = [
    "terminal",
    "execute_code",
    "process",
    "process_manage",
    "write_file",
    "patch",
    "cronjob",
    "cronjob_manage",
    "skill_manage",
    "browser_exec",
    "delegate_task",
    "computer_use",
];

/// Whether `NAME.json` in a Hermes home is Hermes's own.
pub fn owns_json_file(name: &str) -> bool {
    JSON_FILES.split(' ').any(|own| own == name)
        || JSON_FAMILIES.split(' ').any(|start| name.starts_with(start))
        || name.ends_with("_snapshots")
}

/// Whether the variable holds the key of an API server. A gateway in proxy mode has that key under a second name.
pub fn opens_api_server(variable: &str) -> bool {
    matches!(variable, "API_SERVER_KEY" | "GATEWAY_PROXY_KEY")
}

/// Whether the variable is in a family that Hermes reads.
pub fn uses_variable(variable: &str) -> bool {
    let is_in =
        |family| variable.strip_prefix(family).is_some_and(|rest: &str| rest.is_empty() || rest.starts_with('_'));
    VARIABLE_FAMILIES.split(' ').any(is_in)
}

/// Whether the variable's name says that it is a credential, rather than an address or an option.
pub fn names_credential(variable: &str) -> bool {
    variable.split('_').any(|word| CREDENTIAL_WORDS.split(' ').any(|known| known == word))
}
