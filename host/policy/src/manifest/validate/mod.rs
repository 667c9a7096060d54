//! What the types cannot say: safe names, limits, references, and that the host would enforce every line.

mod hooks;
mod values;

use std::collections::BTreeMap;
use std::fmt::Display;

use super::{FileGrant, Manifest, Mcp};
use crate::{files, network};

/// The most entries in a table or a list.
const MAX_ENTRIES: usize = 64;
/// The longest name of anything but a slash command, in bytes.
const MAX_NAME: usize = 64;
/// The longest description or reason, in bytes.
const MAX_CLAIM: usize = 2048;
/// The longest description of a tool, in bytes.
const MAX_TOOL_DESCRIPTION: usize = 16 << 10;

/// What is wrong, and under which key.
pub(super) struct Fault {
    pub key: String,
    pub message: String,
}

impl Fault {
    pub fn new(key: impl Display, message: impl Display) -> Self {
        Self { key: key.to_string(), message: message.to_string() }
    }
}

type Checked = Result<(), Fault>;

/// Fails with the key and the message, both format strings, unless the condition holds.
macro_rules! require {
    ($condition:expr, $key:literal, $($message:tt)+) => {
        if !$condition {
            return Err(Fault::new(format!($key), format!($($message)+)));
        }
    };
}
use require;

/// The form of one kind of name. All of them start with a letter, so none is a dot file or looks like an option.
struct Names {
    letters: fn(&u8) -> bool,
    signs: &'static str,
    longest: usize,
    rule: &'static str,
}

const LOWER: Names = Names {
    letters: u8::is_ascii_lowercase,
    signs: "-_",
    longest: MAX_NAME,
    rule: "lower-case letters, digits, - and _",
};
const MIXED: Names = Names { letters: u8::is_ascii_alphabetic, rule: "letters, digits, - and _", ..LOWER };
const VARIABLE: Names =
    Names { letters: u8::is_ascii_uppercase, signs: "_", rule: "capital letters, digits and _", ..LOWER };
/// Hermes's gateway turns `_` into `-` before it looks a command up, and Telegram takes 32 characters.
const SLASH: Names = Names { signs: "-", longest: 32, rule: "lower-case letters, digits and -", ..LOWER };

impl Names {
    fn check(&self, key: impl Display, name: &str) -> Checked {
        let is_allowed =
            |byte: &u8| (self.letters)(byte) || byte.is_ascii_digit() || self.signs.as_bytes().contains(byte);
        let bytes = name.as_bytes();
        let is_valid =
            bytes.first().is_some_and(self.letters) && bytes.len() <= self.longest && bytes.iter().all(is_allowed);
        require!(is_valid, "{key}", "{name:?} must be up to {} {}, and start with a letter", self.longest, self.rule);
        Ok(())
    }

    fn check_table<T>(&self, key: impl Display, table: &BTreeMap<String, T>) -> Checked {
        check_count(&key, table.len())?;
        table.keys().try_for_each(|name| self.check(format_args!("{key}.{name}"), name))
    }
}

fn check_count(key: impl Display, count: usize) -> Checked {
    require!(count <= MAX_ENTRIES, "{key}", "{count} entries are more than the limit of {MAX_ENTRIES}");
    Ok(())
}

fn check_text(key: impl Display, text: &str, longest: usize) -> Checked {
    require!(!text.trim().is_empty(), "{key}", "it is empty");
    require!(text.len() <= longest, "{key}", "it is longer than the limit of {longest} bytes");
    Ok(())
}

/// Hermes replaces `${NAME}` in its configuration with that variable, which would be a way round `[secrets]`.
fn check_literal(key: impl Display, text: &str) -> Checked {
    require!(!text.contains("${"), "{key}", "it must be literal, and Hermes would replace `${{…}}` with a variable");
    Ok(())
}

pub(super) fn validate(manifest: &Manifest) -> Checked {
    check_identity(manifest)?;
    check_offers(manifest)?;
    hooks::check(manifest)?;
    values::check(manifest)?;
    manifest.mcp.iter().try_for_each(|mcp| check_mcp(manifest, mcp))?;
    network::validate(manifest).map_err(|text| relocate("network", text))?;
    files::validate(manifest).map_err(|text| relocate("files", text))?;
    for (name, grant) in &manifest.files {
        let is_hermes_own = matches!(grant, FileGrant::Predecessor { .. }) && files::is_hermes_folder(&manifest.name);
        require!(!is_hermes_own, "files.{name}", "the folder {}/ in the Hermes home is Hermes's own", manifest.name);
    }
    manifest.reasons().into_iter().try_for_each(|(key, why)| check_text(format_args!("{key}.why"), why, MAX_CLAIM))
}

/// The allowlists start their messages with the entry, as `[[network]] rule 2: ` or `[files.notes]: `.
fn relocate(table: &str, text: String) -> Fault {
    let entry = text.split_once(": ").and_then(|(entry, message)| {
        let key = match entry.strip_prefix("[[network]] rule ") {
            Some(number) => format!("network[{}]", number.parse::<usize>().ok()?.checked_sub(1)?),
            None => format!("files.{}", entry.strip_prefix("[files.")?.strip_suffix(']')?),
        };
        Some(Fault::new(key, message))
    });
    entry.unwrap_or_else(|| Fault::new(table, text))
}

fn check_identity(manifest: &Manifest) -> Checked {
    LOWER.check("name", &manifest.name)?;
    let version = &manifest.version;
    let is_version = version.starts_with(|c: char| c.is_ascii_digit())
        && version.len() <= MAX_NAME
        && version.chars().all(|c| c.is_ascii_alphanumeric() || ".+-".contains(c));
    require!(is_version, "version", "{version:?} is not a version such as \"1.2.0\"");
    if let Some(oldest) = &manifest.requires_hermes {
        let is_number = |part: &str| (1..=4).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
        let is_release = (2..=3).contains(&oldest.split('.').count()) && oldest.split('.').all(is_number);
        require!(is_release, "requires_hermes", "{oldest:?} is not a version such as \"0.22\"");
    }
    manifest.author.iter().try_for_each(|author| check_text("author", author, MAX_CLAIM))?;
    check_text("description", &manifest.description, MAX_CLAIM)
}

fn check_offers(manifest: &Manifest) -> Checked {
    MIXED.check_table("tools", &manifest.tools)?;
    for (name, tool) in &manifest.tools {
        require!(!name.starts_with("mcp_"), "tools.{name}", "names that start with mcp_ belong to MCP servers");
        check_text(format_args!("tools.{name}.description"), &tool.description, MAX_TOOL_DESCRIPTION)?;
        let is_object =
            tool.parameters.as_ref().is_none_or(|schema| schema.get("type").is_some_and(|kind| kind == "object"));
        require!(is_object, "tools.{name}.parameters", "it must be a JSON Schema with type = \"object\"");
    }
    SLASH.check_table("commands", &manifest.commands)?;
    for (name, command) in &manifest.commands {
        check_text(format_args!("commands.{name}.description"), &command.description, MAX_CLAIM)?;
        command
            .usage
            .iter()
            .try_for_each(|usage| check_text(format_args!("commands.{name}.usage"), usage, MAX_CLAIM))?;
    }
    LOWER.check_table("cli", &manifest.cli)?;
    for (name, command) in &manifest.cli {
        check_text(format_args!("cli.{name}.description"), &command.description, MAX_CLAIM)?;
        LOWER.check_table(format_args!("cli.{name}.aliases"), &command.aliases)?;
    }
    LOWER.check_table("skills", &manifest.skills)?;
    for (name, skill) in &manifest.skills {
        check_text(format_args!("skills.{name}.description"), &skill.description, MAX_CLAIM)?;
        check_text(format_args!("skills.{name}.text"), &skill.text, super::MAX_BYTES)?;
    }
    LOWER.check_table("tasks", &manifest.tasks)
}

fn check_mcp(manifest: &Manifest, mcp: &Mcp) -> Checked {
    require!(manifest.computer_use.is_some(), "mcp", "only a provider under [computer_use] can call an MCP server");
    MIXED.check("mcp.server", &mcp.server)?;
    for (key, tools) in [("mcp.read_tools", &mcp.read_tools), ("mcp.action_tools", &mcp.action_tools)] {
        check_count(key, tools.len())?;
        tools.iter().try_for_each(|tool| check_word(key, tool, "_-./"))?;
    }
    if let Some(tool) = mcp.action_tools.intersection(&mcp.read_tools).next() {
        return Err(Fault::new("mcp.action_tools", format!("{tool} is in read_tools too, which needs no approval")));
    }
    VARIABLE.check_table("mcp.env", &mcp.env)?;
    for (name, value) in &mcp.env {
        require!(name.starts_with("HERMES_"), "mcp.env.{name}", "only variables that start with HERMES_ can be set");
        check_argument(format_args!("mcp.env.{name}"), value)?;
    }
    let probe = mcp.probe.as_deref().unwrap_or_default();
    check_count("mcp.probe", probe.len())?;
    probe.iter().try_for_each(|argument| check_argument("mcp.probe", argument))
}

/// A name that somebody else chose, such as a tool's or an argument's.
fn check_word(key: impl Display, word: &str, signs: &str) -> Checked {
    let is_valid =
        (1..=128).contains(&word.len()) && word.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c));
    require!(is_valid, "{key}", "{word:?} must be 1 to 128 letters, digits or any of {signs}");
    Ok(())
}

fn check_argument(key: impl Display, text: &str) -> Checked {
    let is_plain = text.len() <= MAX_CLAIM && !text.contains(char::is_control);
    require!(is_plain, "{key}", "it must be one line of up to {MAX_CLAIM} bytes");
    check_literal(key, text)
}
