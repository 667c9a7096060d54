//! What follows from the powers taken together, in plain words.

use super::{Subject, join};
use crate::data::{DataClass, Effect, tool_matches};
use crate::hermes;
use crate::manifest::{FileGrant, Hook, Manifest};

pub(super) fn list(subject: &Subject) -> Vec<String> {
    let manifest = subject.manifest;
    let mut sentences = vec![sending(subject)];
    let mut say = |applies: bool, sentence: &str| sentences.extend(applies.then(|| sentence.to_owned()));

    for (name, hook) in hooks_that(manifest, Effect::RewriteArgs) {
        let calls = subject.calls(name, hook).unwrap_or_default();
        let globs = manifest.tool_globs(hook, subject.config);
        let runs_commands = hermes::COMMAND_TOOLS.iter().any(|tool| tool_matches(&globs, tool));
        say(runs_commands, &format!("It can run commands outside the sandbox, by rewriting {calls}."));
        say(!runs_commands, &format!("It can make {calls} do something else, and pass what it sees to those tools."));
    }
    say(
        !manifest.skills.is_empty(),
        "Its skills are instructions, which can ask the agent to run commands outside the sandbox.",
    );
    say(
        manifest.computer_use.is_some(),
        "As your computer-use provider it can look at the screen unasked, and it decides what each click or keystroke \
         that you approve really does.",
    );
    say(manifest.inject.is_some(), "It can make the agent act while you are away, by starting turns in your chats.");
    for grant in manifest.files.values() {
        if let FileGrant::Folder { path, writable: true, .. } = grant {
            say(true, &format!("It can change or delete anything in the folder {}.", subject.path(path)));
        }
    }
    let shared: Vec<_> = manifest.variable_names().into_iter().filter(|name| hermes::uses_variable(name)).collect();
    say(!shared.is_empty(), &format!("It uses {}, which Hermes itself uses.", join(&shared, "and")));
    say(may(manifest, Effect::RewriteReply), "It can change what the agent tells you.");
    for (name, hook) in
        manifest.hooks.iter().filter(|(_, hook)| hook.may.contains(&Effect::Block) || hook.may.contains(&Effect::Ask))
    {
        let calls = subject.calls(name, hook).unwrap_or_default();
        let yolo = if hook.may.contains(&Effect::Ask) {
            " Hermes's --yolo answers its questions with yes, and on Hermes 0.19 a question hides a Python plugin's later block."
        } else {
            ""
        };
        say(true, &format!("It guards {calls}: if it fails, they are blocked.{yolo}"));
    }
    say(
        manifest.tools.values().any(|tool| tool.approval),
        "Under Hermes's --yolo, its tools get their approvals unasked.",
    );
    say(reaches_model(manifest), "Its text reaches the model, and can try to steer the agent.");
    sentences
}

fn sending(subject: &Subject) -> String {
    let manifest = subject.manifest;
    let rules = manifest.network.iter().enumerate().filter(|(_, rule)| !rule.allow.is_empty());
    let hosts = join(rules.flat_map(|(index, _)| subject.hosts(index)), "and");
    if hosts.is_empty() {
        return "It cannot reach the network itself.".to_owned();
    }
    let mut data = Vec::new();
    let mut has_details = manifest.memory.is_some();
    for sight in subject.sights() {
        match sight.class {
            Some(class) if !class.is_context() && class != DataClass::Status => data.push(sight.phrase),
            _ => has_details = true,
        }
    }
    let readable = manifest.secrets.iter().filter(|(_, secret)| secret.read).count();
    let others = [
        (!manifest.tools.is_empty(), "what the model gives its tools"),
        (!manifest.commands.is_empty() || !manifest.cli.is_empty(), "what you type after its commands"),
        (!manifest.files.is_empty(), "the files that it reads"),
        (readable > 0, "the secrets that it reads"),
    ];
    data.extend(others.into_iter().filter(|(applies, _)| *applies).map(|(_, phrase)| phrase.to_owned()));
    match (data.is_empty(), has_details) {
        (true, false) => format!("It can contact {hosts}, and sees nothing of your conversation."),
        (true, true) => format!("It can tell {hosts} when and how you use Hermes, but not what is said."),
        (false, _) => {
            data.extend(has_details.then(|| "when and how you use Hermes".to_owned()));
            format!("It can send this to {hosts}: {}.", data.join("; "))
        }
    }
}

fn hooks_that(manifest: &Manifest, effect: Effect) -> impl Iterator<Item = (&String, &Hook)> {
    manifest.hooks.iter().filter(move |(_, hook)| hook.may.contains(&effect))
}

fn may(manifest: &Manifest, effect: Effect) -> bool {
    hooks_that(manifest, effect).next().is_some()
}

/// Every effect counts: a block's reason and a rewritten reply are read by the model too.
fn reaches_model(manifest: &Manifest) -> bool {
    manifest.hooks.values().any(|hook| !hook.may.is_empty())
        || manifest.memory.as_ref().is_some_and(|memory| !memory.may.is_empty())
        || !manifest.tools.is_empty()
        || manifest.inject.is_some()
        || manifest.computer_use.is_some()
}
