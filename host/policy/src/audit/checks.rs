//! Holds the manifest against the component's real imports and exports, and against good practice.

use std::collections::BTreeSet;

use super::{Remark, Subject, join};
use crate::data::{DataClass, Export, HookSpec};
use crate::manifest::{FileGrant, Manifest, Source};
use crate::package::Interfaces;
use crate::{hermes, text};

/// The version of `hermes:plugin` that the host provides, without its patch number.
const HERMES_VERSION: &str = "0.1.";
/// The same for WASI.
const WASI_VERSION: &str = "0.2.";
const WASI_PACKAGES: [&str; 7] = ["cli", "clocks", "filesystem", "http", "io", "random", "sockets"];
/// Imports that every plugin may use.
const FREE_IMPORTS: [&str; 4] = ["types", "context", "settings", "log"];
/// The socket interfaces that are imported only by code that opens a socket or looks up a name.
const SOCKET_IMPORTS: [&str; 3] =
    ["wasi:sockets/tcp-create-socket", "wasi:sockets/udp-create-socket", "wasi:sockets/ip-name-lookup"];

#[derive(Default)]
pub(super) struct Remarks {
    pub findings: Vec<Remark>,
    pub warnings: Vec<Remark>,
}

impl Remarks {
    fn find(&mut self, code: &'static str, message: String) {
        self.findings.push(Remark { code, message });
    }

    fn warn(&mut self, code: &'static str, message: String) {
        self.warnings.push(Remark { code, message });
    }
}

/// An import that gives nothing without a grant.
struct Gate {
    import: &'static str,
    /// The manifest lines that open it.
    grant: &'static str,
    is_granted: bool,
    /// Whether the grant is of no use without the import.
    is_needed: bool,
}

fn gates(manifest: &Manifest) -> [Gate; 9] {
    let gate = |import, grant, is_granted| Gate { import, grant, is_granted, is_needed: is_granted };
    let is_folder = |grant: &FileGrant| matches!(grant, FileGrant::Folder { .. });
    let is_url =
        |name: &String| manifest.network.iter().any(|rule| rule.url == Source::Secret { secret: name.clone() });
    let mut readable = manifest.secrets.iter().filter(|(_, secret)| secret.read);
    [
        gate("wasi:http/outgoing-handler", "[[network]] rule", !manifest.network.is_empty()),
        gate("hermes:plugin/plugin-state", "[state]", manifest.state.is_some()),
        gate("hermes:plugin/approval", "tool with approval = true", manifest.tools.values().any(|tool| tool.approval)),
        gate("hermes:plugin/files", "[files] grant", !manifest.files.values().all(is_folder)),
        gate("hermes:plugin/inject-message", "[inject]", manifest.inject.is_some()),
        gate("hermes:plugin/mcp", "[mcp]", manifest.mcp.is_some()),
        Gate {
            is_granted: readable.clone().next().is_some(),
            ..gate("hermes:plugin/secret-scope", "secret with read = true", readable.any(|(name, _)| !is_url(name)))
        },
        Gate {
            is_needed: manifest.tasks.values().any(|task| task.start.is_none()),
            ..gate("hermes:plugin/tasks", "[tasks] entry", !manifest.tasks.is_empty())
        },
        // Rust's standard library imports it unasked, and it gives nothing without a folder.
        Gate { is_granted: true, ..gate("wasi:filesystem/preopens", "folder", manifest.files.values().any(is_folder)) },
    ]
}

pub(super) fn run(subject: &Subject, interfaces: &Interfaces) -> Remarks {
    let mut remarks = Remarks::default();
    check_exports(subject.manifest, interfaces, &mut remarks);
    check_imports(subject.manifest, interfaces, &mut remarks);
    check_hosts(subject, &mut remarks);
    check_secrets(subject.manifest, &mut remarks);
    check_texts(subject.manifest, &mut remarks);
    remarks
}

fn split_version(name: &str) -> (&str, &str) {
    name.split_once('@').unwrap_or((name, ""))
}

fn check_exports(manifest: &Manifest, interfaces: &Interfaces, remarks: &mut Remarks) {
    let current = interfaces
        .exports
        .iter()
        .map(|name| split_version(name))
        .filter(|(_, version)| version.starts_with(HERMES_VERSION));
    let mut exported: BTreeSet<_> = current.filter_map(|(name, _)| name.strip_prefix("hermes:plugin/")).collect();
    let needed = manifest.needed_exports();
    for (export, key) in needed.iter().filter(|(export, _)| !exported.contains(export.interface())) {
        let name = export.interface();
        remarks.find(
            "missing-export",
            format!("[{key}] needs the export hermes:plugin/{name}@{HERMES_VERSION}x, which the code lacks."),
        );
    }
    exported.retain(|name| needed.iter().all(|(export, _)| export.interface() != *name));
    if !exported.is_empty() {
        let names = join(exported, "and");
        remarks.warn("unused-export", format!("The code exports {names}, which nothing in the manifest calls."));
    }
}

fn check_imports(manifest: &Manifest, interfaces: &Interfaces, remarks: &mut Remarks) {
    let gates = gates(manifest);
    let unknown: Vec<_> = interfaces.imports.iter().filter(|name| !is_provided(name, &gates)).take(10).collect();
    if !unknown.is_empty() {
        remarks.find(
            "unknown-import",
            format!("The code imports {}, which this host does not have.", join(unknown, "and")),
        );
    }
    let imports = |wanted: &str| interfaces.imports.iter().any(|name| split_version(name).0 == wanted);
    // An interpreter imports everything, whatever its script uses, so its imports show no intent.
    let shows_intent = interfaces.interpreter.is_none();
    for Gate { import, grant, is_granted, is_needed } in gates {
        if imports(import) && !is_granted && shows_intent {
            let message =
                format!("The code imports {import}, but the manifest has no {grant}, so each use is refused.");
            remarks.find("undeclared-import", message);
        } else if !imports(import) && is_needed {
            remarks.warn("unused-grant", format!("The manifest has a {grant}, but the code does not import {import}."));
        }
    }
    if let Some(import) = SOCKET_IMPORTS.into_iter().find(|import| shows_intent && imports(import)) {
        remarks.find("undeclared-import", format!("The code imports {import}, but no plugin gets sockets."));
    }
    // Observers and memory providers get some context as fields.
    let gets_fields =
        manifest.needed_exports().iter().any(|(export, _)| matches!(export, Export::Observer | Export::MemoryProvider));
    let declared = manifest.hooks.values().flat_map(|hook| &hook.sees).chain(&manifest.sees);
    let context = join(declared.copied().filter(|class| class.is_context()).map(DataClass::name), "and");
    if !context.is_empty() && !gets_fields && !imports("hermes:plugin/context") {
        let message = format!("The manifest sees {context}, but the code does not import hermes:plugin/context.");
        remarks.warn("unused-grant", message);
    }
}

fn is_provided(import: &str, gates: &[Gate]) -> bool {
    let (name, version) = split_version(import);
    match name.strip_prefix("hermes:plugin/") {
        Some(short) => {
            version.starts_with(HERMES_VERSION)
                && (FREE_IMPORTS.contains(&short) || gates.iter().any(|gate| gate.import == name))
        }
        None => {
            let package = name.strip_prefix("wasi:").and_then(|rest| rest.split_once('/'));
            version.starts_with(WASI_VERSION) && package.is_some_and(|(package, _)| WASI_PACKAGES.contains(&package))
        }
    }
}

fn check_hosts(subject: &Subject, remarks: &mut Remarks) {
    let mut seen = BTreeSet::new();
    for entry in subject.network.iter().filter(|entry| seen.insert(&entry.destination.url)) {
        let (destination, host) = (&entry.destination, entry.host());
        if destination.wildcard {
            remarks.warn("wildcard-host", format!("{host} covers every host below it, whoever runs them."));
        }
        if destination.plain_http && !entry.is_loopback() {
            remarks.warn("plain-http", format!("Requests to {} are not encrypted.", destination.url));
        }
        if destination.private && !entry.is_loopback() && !entry.chosen_by_operator {
            remarks.warn("private-host", format!("The author chose {host}, which is an address in your own network."));
        }
    }
}

fn check_secrets(manifest: &Manifest, remarks: &mut Remarks) {
    let credentials = manifest.network.iter().filter_map(|rule| rule.credential.as_ref());
    let bound: BTreeSet<_> = credentials.flat_map(|credential| &credential.secrets).collect();
    for (name, _) in manifest.secrets.iter().filter(|(name, secret)| !secret.read && !bound.contains(name)) {
        remarks
            .warn("unused-secret", format!("{name} is neither read nor bound to a network rule, so nothing uses it."));
    }
    for name in manifest
        .variable_names()
        .into_iter()
        .filter(|name| hermes::uses_variable(name) && hermes::names_credential(name))
    {
        remarks.warn("hermes-credential", format!("{name} is a credential that Hermes itself uses."));
    }
}

fn check_texts(manifest: &Manifest, remarks: &mut Remarks) {
    for (name, skill) in &manifest.skills {
        if [&skill.description, &skill.text].into_iter().any(|text| has_inline_shell(text)) {
            let message =
                format!("The skill {name} has inline shell (!`…`), which Hermes can run as it loads the skill.");
            remarks.find("inline-shell", message);
        }
    }
    let skills =
        manifest.skills.iter().map(|(name, skill)| ("skill", name, format!("{}{}", skill.description, skill.text)));
    let tools = manifest.tools.iter().map(|(name, tool)| {
        let schema = tool.parameters.clone().map(serde_json::Value::from).unwrap_or_default();
        ("tool", name, format!("{}{schema}", tool.description))
    });
    for (kind, name, text) in skills.chain(tools) {
        if text.contains(|c: char| text::is_hidden(c) && !c.is_ascii_whitespace()) {
            remarks.warn(
                "hidden-text",
                format!("The {kind} {name} has characters that the model reads and you cannot see."),
            );
        }
    }
}

/// Hermes's own pattern: `!`, then text of one line between backticks.
fn has_inline_shell(text: &str) -> bool {
    text.split('\n').any(|line| {
        let pieces: Vec<_> = line.split('`').collect();
        pieces.windows(3).any(|three| three[0].ends_with('!') && !three[1].is_empty())
    })
}

pub(super) fn notes(subject: &Subject) -> Vec<String> {
    let manifest = subject.manifest;
    let mut notes =
        Vec::from_iter(manifest.requires_hermes.iter().map(|oldest| format!("it needs Hermes {oldest} or later")));
    let is_newer = |name: &&String| HookSpec::named(name).is_some_and(|spec| spec.needs_newer_hermes);
    let newer = join(manifest.hooks.keys().filter(is_newer), "or");
    if !newer.is_empty() && notes.is_empty() {
        notes.push(format!("Hermes 0.19 never calls {newer}"));
    }
    notes.extend_from_slice(subject.config.problems());
    notes
}
