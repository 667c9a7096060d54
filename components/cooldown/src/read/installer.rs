//! Notes the packages that one call of an installer names.

use super::invoke::Call;
use super::metadata::script_dependencies;
use super::options::Scanner;
use super::table::{Action, Role, Syntax};
use super::{Arg, Reader, operand, tools};
use crate::package::{Ecosystem, Installer, Package, Preferences, normalise};

impl Reader {
    pub(super) fn fetches(&mut self, call: &Call, operands: &[Arg]) {
        let Some(installer) = call.tool.installer else { return };
        if let Action::Configure = call.command.action {
            return self.configure(call, operands);
        }
        let options = self.options_in_effect(call);
        let switch = options.iter().rev().find(|(role, _)| matches!(role, Role::Fetch(_)));
        if switch.map_or(call.command.opt_in, |(role, _)| *role == Role::Fetch(false)) {
            return;
        }
        let mut wanted = self.named_by_operands(call, installer, operands);
        if call.command.toolchain {
            wanted = wanted.iter().filter_map(operand::toolchain).collect();
        }
        let mut sources = Vec::new();
        for (role, value) in &options {
            match role {
                Role::Package | Role::Also => wanted.push(value.clone()),
                Role::With if value.known => {
                    wanted.extend(operand::split_list(&value.text).into_iter().map(Arg::known))
                }
                Role::With => wanted.push(value.clone()),
                Role::ValueOrPackage if operands.is_empty() => wanted.push(value.clone()),
                Role::Requirements | Role::Source | Role::Origin => sources.push(value),
                Role::Protocol(protocol) => wanted
                    .iter_mut()
                    .filter(|arg| !arg.text.contains(':'))
                    .for_each(|arg| arg.text.insert_str(0, protocol)),
                _ => {}
            }
            if *role == Role::Requirements {
                wanted.extend(self.written_requirements(&value.text, call));
            }
        }
        if let Action::InstallUnknown = call.command.action {
            sources.extend(operands);
        }
        if wanted.is_empty() && sources.is_empty() {
            return;
        }
        // An option with an unknown value may choose any version.
        let doubts = options.iter().filter(|(role, value)| *role == Role::Index || !value.known);
        sources.into_iter().chain(doubts.map(|(_, value)| value)).for_each(|arg| self.unchecked(&arg.text));
        let custom_index = options.iter().any(|(role, _)| *role == Role::Index);
        let indirect = self.indirect || matches!(call.command.action, Action::MayFetch | Action::SelfUpdate);
        for arg in wanted {
            if !self.spend(256 + options.iter().map(|(_, value)| value.text.len() + 1).sum::<usize>()) {
                return;
            }
            match operand::parse(&arg.text, installer, call.command.at_version).filter(|_| arg.known) {
                Some((name, spec)) => {
                    let preferences = preferences(&options, &name);
                    self.reading.packages.push(Package { installer, name, spec, preferences, custom_index, indirect });
                }
                None => self.unchecked(&arg.text),
            }
        }
    }

    fn named_by_operands(&mut self, call: &Call, installer: Installer, operands: &[Arg]) -> Vec<Arg> {
        let replaced = call.scanner.has(Role::Package);
        match (call.command.action, operands.first()) {
            // Only a runner's `--package` stands in for an operand; `npm install --package a b` installs `b`.
            (Action::Install, _) if replaced && installer == Installer::Uv => Vec::new(),
            (Action::Install, _) if call.scanner.has(Role::Origin) => Vec::new(),
            (Action::Install, Some(first)) if call.scanner.has(Role::Program) => {
                vec![if operand::is_module(&first.text) { Arg::unknown(&first.text) } else { first.clone() }]
            }
            (Action::Install | Action::MayFetch, _) => operands.to_vec(),
            (Action::SelfUpdate, version) => {
                let name = Arg::known(call.tool.command.names.split(' ').next().unwrap_or_default());
                vec![Arg::join(&[name].into_iter().chain(version.cloned()).collect::<Vec<_>>(), "@")]
            }
            // Without a version, it runs the one that the project has chosen.
            (Action::Run, Some(first)) if call.command.toolchain && !first.text.contains('@') => Vec::new(),
            (Action::Run, Some(first)) if !replaced => {
                let program = first.part(operand::split_at_sign(&first.text).0);
                match installer.ecosystem() {
                    Ecosystem::Pypi if first.text.ends_with(".py") => vec![Arg::unknown(&first.text)],
                    Ecosystem::Pypi if installer == Installer::Uv && tools::is_python(&program) => Vec::new(),
                    // In shell mode the operand is a script, and its first word names the package.
                    _ if call.scanner.has(Role::ShellMode) => {
                        first.text.split(' ').take(1).map(|word| first.part(word)).collect()
                    }
                    _ => vec![first.clone()],
                }
            }
            (Action::RunModule, Some(first)) if first.text.contains(':') => vec![first.clone()],
            (Action::Execute, Some(first)) if installer == Installer::Uv => {
                let script = self.file(&first.text, &call.input).filter(|script| self.spend(script.text.len()));
                script.map(|script| script_dependencies(&script.text)).unwrap_or_default()
            }
            (Action::Create, Some(first)) if !replaced => {
                let package = operand::initializer(&first.text, installer).filter(|_| first.known);
                vec![package.map_or_else(|| Arg::unknown(&first.text), Arg::known)]
            }
            _ => Vec::new(),
        }
    }

    /// Options from the environment, then from the command line, then from `--pip-args`.
    fn options_in_effect(&mut self, call: &Call) -> Vec<(Role, Arg)> {
        let mut options = Vec::new();
        if !self.spend(self.environment.len() * 16) {
            return options;
        }
        for (name, value) in &self.environment {
            let name = name.to_ascii_lowercase().replace('_', "-");
            for option in call.tool.environment.iter().filter_map(|prefix| name.strip_prefix(prefix)) {
                let role =
                    call.scanner.role(&format!("--{option}")).or(option.ends_with(":registry").then_some(Role::Index));
                let is_off = matches!(value.text.as_str(), "" | "0" | "false" | "no");
                // A variable is never taken to mean that nothing is fetched.
                let role = role.filter(|role| !is_off && !matches!(role, Role::Fetch(_) | Role::Value | Role::Switch));
                options.extend(role.map(|role| (role, value.clone())));
            }
        }
        options.extend_from_slice(&call.scanner.found);
        for arguments in call.scanner.values(Role::PipArguments) {
            let args: Vec<Arg> = arguments.text.split_whitespace().map(|word| arguments.part(word)).collect();
            let mut scanner = Scanner::new(&args, Syntax::Abbreviated);
            scanner.enter(tools::PIP_OPTIONS);
            options.extend(scanner.operands().into_iter().map(|operand| (Role::Also, operand)));
            options.append(&mut scanner.found);
        }
        options
    }

    /// `npm config set registry URL` and `pip config set global.index-url URL` act as the variable would.
    fn configure(&mut self, call: &Call, operands: &[Arg]) {
        let setting = Arg::join(operands, "=");
        if let (Some((key, value)), Some(prefix)) = (setting.text.split_once('='), call.tool.environment.first()) {
            let key = key.trim_start_matches("global.").trim_start_matches("install.");
            // Yarn's keys are in camel case.
            let key: String =
                key.chars().flat_map(|c| c.is_ascii_uppercase().then_some('-').into_iter().chain([c])).collect();
            self.environment.push((format!("{prefix}{key}"), setting.part(value)));
        }
    }

    /// The lines of a requirements file that the command itself wrote.
    fn written_requirements(&mut self, path: &str, call: &Call) -> Vec<Arg> {
        let content = self.file(path, &call.input).filter(|content| content.known);
        let Some(content) = self.guess(content).filter(|content| self.spend(content.text.len() * 16)) else {
            return Vec::new();
        };
        let requirement = |line: &str| {
            Arg::known(line.split(['#', '\\']).next().and_then(|line| line.split(" --").next()).unwrap_or(line))
        };
        content.text.lines().map(requirement).collect()
    }
}

fn preferences(options: &[(Role, Arg)], name: &str) -> Preferences {
    let mut preferences = Preferences::default();
    for (role, Arg { text, .. }) in options.iter().filter(|(_, value)| value.known) {
        match role {
            Role::Tag => preferences.tag = Some(text.clone()),
            Role::Prereleases => preferences.prereleases = Some(true),
            Role::PrereleasesOf(allowed)
                if text.split(',').any(|listed| listed == ":all:" || normalise(listed) == name) =>
            {
                preferences.prereleases = Some(*allowed);
            }
            Role::PrereleaseMode => {
                // `--prerelease-package` takes `NAME=MODE`.
                let (package, mode) = text.split_once('=').unwrap_or((name, text));
                if normalise(package) == name {
                    preferences.prereleases = matches!(mode, "allow" | "disallow").then_some(mode == "allow");
                }
            }
            Role::Resolution => preferences.lowest = text.starts_with("lowest"),
            Role::Before => {
                let (package, date) = text.split_once('=').unwrap_or((name, text));
                if package == name || normalise(package) == name {
                    preferences.before = Some(date.to_owned());
                }
            }
            Role::MinimumAge(unit) if text.parse::<f64>().is_ok() => {
                preferences.before = Some(format!("{text} {unit}"))
            }
            Role::MinimumAge(_) => preferences.before = Some(text.clone()),
            _ => {}
        }
    }
    preferences
}
