//! The guard, the slash command and the CLI command.

use hermes_plugin::state::{DURABLE, Store};
use hermes_plugin::text::first_word;
use hermes_plugin::{Output, Result, ToolCall, Verdict as Answer, log, settings};
use jiff::Timestamp;

use crate::history::History;
use crate::limits::MAX_PACKAGES;
use crate::lookup::Lookup;
use crate::read::{self, Reading};
use crate::report::{Report, SHOWN_CHARACTERS};
use crate::settings::{Policy, Services, Wait};
use crate::text::{clean, quote, shown};
use crate::verdict::{Finding, Verdict};

hermes_plugin::export!(guard: guard, commands: slash_command, cli: cli_command);

const HISTORY: Store = DURABLE.versioned(1);
const HISTORY_KEY: &str = "history";
const USAGE_STATUS: u8 = 64;

fn guard(call: ToolCall) -> Result<Answer> {
    let (text, reading) = match (&*call.tool, call.text("command"), call.text("code")) {
        ("terminal", Some(command), _) => (command, read::shell(command)),
        ("execute_code", _, Some(code)) => (code, read::python(code)),
        _ => return Ok(Answer::Pass),
    };
    if reading.is_empty() {
        return Ok(Answer::Pass);
    }
    Ok(match check(text, reading, false) {
        Ok(report) => match report.verdict() {
            Verdict::Allow => Answer::Pass,
            Verdict::Ask => Answer::ask(report.message(), report.key()),
            Verdict::Block => Answer::block(report.message()),
        },
        Err(error) => {
            let (why, command) = (clean(&format!("{error:#}"), SHOWN_CHARACTERS), shown(text, SHOWN_CHARACTERS));
            Answer::ask(format!("cooldown could not check this command: {why}\nCommand: {command}"), "error")
        }
    })
}

fn check(command: &str, reading: Reading, dry_run: bool) -> Result<Report<'_>> {
    let is_install = !reading.is_empty();
    let (policy, now) = (policy()?, Timestamp::now());
    let (allowed, mut wanted): (Vec<_>, Vec<_>) =
        reading.packages.into_iter().partition(|package| policy.allows(package));
    let excess = wanted.split_off(wanted.len().min(MAX_PACKAGES));
    let evidence = Lookup::new(&services()?, &policy, now).evidence(&wanted);
    let judged =
        wanted.into_iter().zip(evidence).map(|(package, evidence)| Finding::judge(package, evidence, &policy, now));
    let report = Report {
        command,
        findings: judged
            .chain(excess.into_iter().map(Finding::over_limit))
            .chain(allowed.into_iter().map(Finding::allowed))
            .collect(),
        unchecked: reading.unchecked,
        ask_on_unchecked: policy.ask_on_unchecked,
        unreadable: reading.unreadable,
        time: now,
    };
    if is_install {
        record(&report, dry_run);
    }
    Ok(report)
}

fn policy() -> Result<Policy> {
    Ok(Policy {
        min_age: Wait(settings::get("min_age_days")?),
        new_package: Wait(settings::get("new_package_days")?),
        ask_on_failure: settings::get::<String>("on_lookup_failure")? != "allow",
        ask_on_unchecked: settings::get::<String>("on_unchecked")? != "allow",
        allow: settings::get::<Option<_>>("allow")?.unwrap_or_default(),
    })
}

fn services() -> Result<Services> {
    Ok(Services {
        osv: settings::get("osv_url")?,
        deps_dev: settings::get("deps_dev_url")?,
        npm: settings::get("npm_registry")?,
        python: settings::get("python_index")?,
    })
}

/// A decision stands even if it cannot be stored.
fn record(report: &Report, dry_run: bool) {
    let details = report.details(|finding| !finding.reasons.is_empty());
    if !dry_run && !details.is_empty() {
        log::info(format!("{:?}: {}", report.verdict(), details.join(" ")));
    }
    let stored = HISTORY.update(HISTORY_KEY, |history: &mut Option<History>| {
        history.get_or_insert_default().add(report, dry_run);
        Ok(())
    });
    if let Err(error) = stored {
        log::warning(format!("this check was not recorded: {error:#}"));
    }
}

fn slash_command(_: &str, arguments: &str) -> Result<String> {
    Ok(answer("/cooldown", arguments)?.0)
}

fn cli_command(_: &str, arguments: Vec<String>) -> Result<Output> {
    // One argument after `check` is the command itself; several are its words.
    let own = arguments.iter().take_while(|word| matches!(word.as_str(), "check" | "--json" | "--")).count();
    let words = arguments.iter().map(|word| if arguments.len() > own + 1 { quote(word) } else { word.clone() });
    let (text, status) = answer("hermes cooldown", &words.collect::<Vec<_>>().join(" "))?;
    Ok(Output::line(text, status))
}

/// The reply to a command, and its exit status.
fn answer(invocation: &str, arguments: &str) -> Result<(String, u8)> {
    let (action, rest) = first_word(arguments);
    let (as_json, rest) = if let ("--json", rest) = first_word(rest) { (true, rest) } else { (false, rest) };
    let command = unwrapped(if let ("--", rest) = first_word(rest) { rest } else { rest });
    match &*action.to_ascii_lowercase() {
        "" | "recent" | "log" if command.is_empty() => {
            Ok((HISTORY.get::<History>(HISTORY_KEY)?.unwrap_or_default().render(), 0))
        }
        "check" if !command.is_empty() => {
            let report = check(command, read::shell(command), true)?;
            Ok((if as_json { report.json() } else { report.explanation() }, report.verdict() as u8))
        }
        other => {
            let usage = format!(
                "Usage:\n  {invocation}                         the latest checks\n  \
                 {invocation} check [--json] COMMAND  the verdict on a command, without running it"
            );
            Ok((usage, if matches!(other, "help" | "--help" | "-h") { 0 } else { USAGE_STATUS }))
        }
    }
}

/// In a chat, people put the whole command in quotes or backquotes.
fn unwrapped(command: &str) -> &str {
    let command = command.trim();
    let inside = |mark: char| command.strip_prefix(mark)?.strip_suffix(mark).filter(|inside| !inside.contains(mark));
    ['"', '\'', '`'].into_iter().find_map(inside).unwrap_or(command)
}
