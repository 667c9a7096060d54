//! The programs that install packages or run other commands.

mod javascript;
mod python;
mod wrappers;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub use python::PIP_OPTIONS;

use super::Arg;
use super::table::{Action, Tool};
use crate::code::Language;

static BY_NAME: LazyLock<BTreeMap<&str, &Tool>> = LazyLock::new(|| {
    let tools = javascript::TOOLS.iter().chain(python::TOOLS).chain(wrappers::TOOLS);
    tools.flat_map(|tool| tool.command.names.split_ascii_whitespace().map(move |name| (name, tool))).collect()
});

pub fn installer_names() -> impl Iterator<Item = &'static str> {
    BY_NAME.iter().filter(|(_, tool)| tool.installer.is_some()).map(|(name, _)| *name)
}

pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The tool that a command's first word names, given the arguments after it.
pub fn find(program: &Arg, args: &[Arg]) -> Option<&'static Tool> {
    let by_name = by_name(base_name(&program.text));
    if program.known || by_name.is_some() {
        return by_name;
    }
    // `"$PY" -m pip`, `$PIP install`, `$(which npm) install`: the expansion's own words are the best clue.
    let runs_module =
        args.iter().map(|arg| &arg.text).take_while(|arg| arg.starts_with('-')).any(|arg| arg.starts_with("-m"));
    if runs_module {
        return self::by_name("python");
    }
    let mut tools = program.text.rsplit(|c: char| !c.is_ascii_alphabetic()).filter_map(self::by_name);
    tools.find(|tool| {
        tool.installer.is_some() || matches!(tool.command.action, Action::Interpret(Language::Python) | Action::Shell)
    })
}

pub fn is_python(program: &Arg) -> bool {
    by_name(&program.text).is_some_and(|tool| matches!(tool.command.action, Action::Interpret(Language::Python)))
}

/// Sees through letter case, file suffixes and versions: `Python3.13t.exe`, `pip-3.11`, `pnpm@9`.
pub fn by_name(name: &str) -> Option<&'static Tool> {
    if let Some(tool) = BY_NAME.get(name) {
        return Some(tool);
    }
    let length = name.bytes().take_while(u8::is_ascii_alphabetic).count();
    let (stem, suffix) = name.split_at(length);
    if suffix.is_empty() && !stem.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return None;
    }
    let suffix = suffix.to_ascii_lowercase();
    let version = [".exe", ".cmd", ".bat", ".ps1", ".pyz", ".cjs"]
        .iter()
        .find_map(|end| suffix.strip_suffix(end))
        .unwrap_or(&suffix);
    let is_version = version.starts_with('@')
        || version.trim_end_matches(['t', 'd', 'm']).bytes().all(|byte| byte.is_ascii_digit() || b".-".contains(&byte));
    BY_NAME.get(stem.to_ascii_lowercase().as_str()).copied().filter(|_| is_version)
}
