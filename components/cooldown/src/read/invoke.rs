//! Reads one command by its program's table, and follows it into any command that it runs.

use super::options::Scanner;
use super::table::{Action, Command, OTHERWISE, Role, Tool, lists, named};
use super::{Arg, Reader, STEP, Stream, operand, tools};
use crate::code::Language;
use crate::package::Installer;

/// A command line whose program and subcommand are known.
pub(super) struct Call<'a> {
    pub tool: &'static Tool,
    pub command: &'static Command,
    pub scanner: Scanner<'a>,
    pub input: Stream,
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

impl Reader {
    /// Reads a command that has `input` on its standard input, and gives what it prints.
    pub(super) fn command(&mut self, args: &[Arg], input: Stream) -> Stream {
        let (program, rest) = args.split_first()?;
        let cost = |arg: &Arg| arg.text.len() + if arg.text.starts_with('-') { 8 * STEP } else { 16 };
        if !self.spend(args.iter().map(cost).sum()) {
            return None;
        }
        self.nested(|reader| {
            if let Some(tool) = tools::find(program, rest) {
                return reader.tool(tool, rest, input);
            }
            if let Some(script) = program.text.contains('/').then(|| reader.file(&program.text, &None)).flatten() {
                return reader.executable(&script.text, input);
            }
            // An expansion may be empty or a wrapper, as in `$SUDO pip install`.
            if !program.known && rest.first().is_some_and(|next| tools::find(next, &[]).is_some()) {
                return reader.command(rest, input);
            }
            // It may also be an installer, as in `$MANAGER install a`.
            if let [verb, operands @ ..] = rest
                && !program.known
                && lists("install i add", &verb.text)
                && operands.iter().any(|operand| !operand.text.starts_with(['-', '.']))
            {
                reader.unchecked(&program.text);
            }
            reader.printed(tools::base_name(&program.text), rest, input)
        })
    }

    /// Notes the `NAME=VALUE` arguments at the start, and gives the rest.
    pub(super) fn assignments<'a>(&mut self, mut args: &'a [Arg]) -> &'a [Arg] {
        while let Some((arg, rest)) = args.split_first()
            && let Some((name, value)) = arg.text.split_once('=').filter(|(name, _)| is_variable_name(name))
        {
            self.assign(name, arg.part(value));
            args = rest;
        }
        args
    }

    /// A file that the command wrote and now runs by its path.
    fn executable(&mut self, script: &str, input: Stream) -> Stream {
        match script.lines().next().filter(|line| line.starts_with("#!")) {
            Some(line) if line.contains("python") => self.code(script, Language::Python),
            Some(line) if line.contains("node") => self.code(script, Language::JavaScript),
            Some(line) if !line.contains("sh") => {}
            _ => return self.script(script, input),
        }
        None
    }

    fn tool(&mut self, tool: &'static Tool, args: &[Arg], input: Stream) -> Stream {
        let mut call = Call { tool, command: &tool.command, scanner: Scanner::new(args, tool.syntax), input };
        loop {
            call.scanner.enter(call.command.options);
            for _ in 0..call.command.skip {
                call.scanner.operand();
            }
            let Action::Choose(subcommands) = call.command.action else { break };
            call.scanner.skip_options();
            let name = call.scanner.rest.first();
            if let Some(name) = name.filter(|name| !name.known) {
                // It could be `install`.
                tool.installer.inspect(|_| self.unchecked(&name.text));
            }
            call.command = match name.and_then(|name| named(subcommands, &name.text)) {
                Some(subcommand) => call.scanner.operand().and(Some(subcommand))?,
                None => named(subcommands, OTHERWISE)?,
            };
            if !self.spend(8 * STEP) {
                return None;
            }
        }
        let operands = match call.command.action {
            Action::Find | Action::Remote => call.scanner.rest.to_vec(),
            Action::Install | Action::MayFetch | Action::InstallUnknown | Action::Delegate(_) | Action::Configure => {
                call.scanner.operands()
            }
            _ if call.command.interspersed => call.scanner.operands(),
            _ => {
                call.scanner.skip_options();
                call.scanner.rest.to_vec()
            }
        };
        if call.scanner.has(Role::Inert) {
            return None;
        }
        self.fetches(&call, &operands);
        for script in call.scanner.values(Role::Script) {
            self.script(&script.text, call.input.clone());
        }
        for start in call.scanner.values(Role::CommandStart) {
            self.script(&format!("{} {}", start.text, Arg::join(&operands, " ").text), call.input.clone());
        }
        self.runs(call, &operands)
    }

    /// Follows the call into the command, script or code that it runs.
    fn runs(&mut self, call: Call, operands: &[Arg]) -> Stream {
        match call.command.action {
            Action::Shell => return self.shell(call, operands),
            Action::Run | Action::Execute if call.scanner.has(Role::ShellMode) => {
                return self.script(&Arg::join(operands, " ").text, call.input);
            }
            Action::Evaluate => return self.script(&Arg::join(operands, " ").text, call.input),
            Action::Task => {
                let (first, args) = operands.split_first()?;
                if args.is_empty() {
                    return self.script(&first.text, call.input);
                }
                // Hatch's `ENVIRONMENT:PROGRAM`.
                let program = first.part(first.text.rsplit(':').next()?);
                return self.command(&[&[program], args].concat(), call.input);
            }
            Action::Delegate(backends) => self.indirectly(|reader| reader.delegate(backends, operands)),
            Action::Trap => _ = self.script(&operands.first()?.text, None),
            Action::Login if !call.scanner.has(Role::Script) => return self.script(&call.input?.text, None),
            Action::Execute if operands.is_empty() && call.scanner.has(Role::ScriptOnInput) => {
                return self.script(&call.input?.text, None);
            }
            Action::Execute
                if call.tool.installer == Some(Installer::Uv)
                    && operands.first().is_some_and(|path| path.text == "-" || path.text.ends_with(".py")) =>
            {
                self.interpreter(Language::Python, call, operands);
            }
            Action::Execute => {
                // `env -` is `env -i`.
                let operands = operands.strip_prefix(&[Arg::known("-")]).unwrap_or(operands);
                let outer = self.environment.len();
                let command = self.assignments(operands);
                let own = outer..self.environment.len();
                let output = self.command(command, call.input);
                self.environment.drain(own);
                return output;
            }
            Action::Run => {
                let (package, args) = operands.split_first()?;
                let program = operand::program(&package.text)?;
                return self.command(&[&[package.part(program)], args].concat(), call.input);
            }
            Action::Export => operands.chunks(1).for_each(|operand| _ = self.assignments(operand)),
            Action::Interpret(language) => self.interpreter(language, call, operands),
            Action::Xargs => self.xargs(call, operands),
            Action::Find => {
                for command in operands.split(|arg| lists("-exec -execdir -ok -okdir", &arg.text)).skip(1) {
                    self.command(command.split(|arg| lists("; +", &arg.text)).next()?, None);
                }
            }
            Action::Remote => self.indirectly(|reader| reader.remote(operands, call.input)),
            _ => {}
        }
        None
    }

    fn shell(&mut self, call: Call, mut operands: &[Arg]) -> Stream {
        // `+x` and `+o name` turn options off.
        while let Some(option) = operands.first().filter(|arg| arg.text.starts_with('+')) {
            operands = operands.get(if option.text.ends_with(['o', 'O']) { 2 } else { 1 }..)?;
            if operands.first().is_some_and(|next| next.text.starts_with('-')) {
                return self.nested(|reader| reader.tool(call.tool, operands, call.input));
            }
        }
        let (script, parameters, input) = match operands {
            [script, rest @ ..] if call.scanner.has(Role::ShellMode) => {
                (script.clone(), rest.get(1..).unwrap_or_default(), call.input)
            }
            [path, rest @ ..] if !call.scanner.has(Role::ScriptOnInput) => {
                (self.file(&path.text, &call.input)?, rest, None)
            }
            _ => (call.input?, operands, None),
        };
        if !parameters.is_empty() {
            self.assign("@", Arg::join(parameters, " "));
            parameters.iter().zip(1..10).for_each(|(value, number)| self.assign(&number.to_string(), value.clone()));
        }
        self.script(&script.text, input)
    }

    fn delegate(&mut self, backends: &[(&str, &str)], operands: &[Arg]) {
        for operand in operands {
            for (prefix, command) in backends {
                if let Some(package) = operand.text.strip_prefix(prefix) {
                    let args: Vec<Arg> = command.split(' ').map(Arg::known).chain([operand.part(package)]).collect();
                    self.command(&args, None);
                }
            }
        }
    }

    fn interpreter(&mut self, language: Language, call: Call, operands: &[Arg]) {
        if let Some(module) = call.scanner.values(Role::Module).next() {
            let program = module.part(module.text.split('.').next().unwrap_or_default());
            if let Some(tool) = tools::find(&program, &[]).filter(|tool| tool.installer.is_some()) {
                self.tool(tool, operands, call.input);
            }
        } else if let Some(code) = call.scanner.values(Role::Code).next() {
            self.code(&code.text, language);
        } else if let Some(code) = operands.first().filter(|_| call.scanner.has(Role::ShellMode)) {
            self.code(&code.text, language);
        } else if let Some(code) = self.file(operands.first().map_or("-", |path| &path.text), &call.input) {
            self.code(&code.text, language);
        } else if operands.first().and_then(|path| tools::find(path, &[])).is_some_and(|tool| tool.installer.is_some())
        {
            self.command(operands, call.input);
        }
    }

    fn xargs(&mut self, call: Call, command: &[Arg]) {
        let file = call.scanner.values(Role::Source).last();
        let input = file.map(|path| self.file_or_name(&path.text)).or(call.input);
        let input = input.unwrap_or_else(|| Arg::unknown("standard input"));
        if !self.spend(input.text.len() * 32) {
            return;
        }
        let items = match input.known {
            true => input.text.split_whitespace().map(|item| Arg::known(item.trim_matches(['"', '\'']))).collect(),
            false => vec![Arg::unknown(input.text.trim())],
        };
        let Some(placeholder) = call.scanner.values(Role::Placeholder).last().filter(|arg| !arg.text.is_empty()) else {
            self.command(&[command, &items].concat(), None);
            return;
        };
        let uses: usize = command.iter().map(|arg| arg.text.matches(&placeholder.text).count()).sum();
        for item in items {
            if !self.spend(uses.saturating_mul(item.text.len())) {
                return;
            }
            let fill = |arg: &Arg| match arg.text.contains(&placeholder.text) {
                true => Arg { text: arg.text.replace(&placeholder.text, &item.text), known: arg.known && item.known },
                false => arg.clone(),
            };
            self.command(&command.iter().map(fill).collect::<Vec<_>>(), None);
        }
    }

    /// These programs have too many options to tabulate, so the command is wherever one is found.
    fn remote(&mut self, args: &[Arg], input: Stream) {
        let found = |reader: &Self| reader.reading.packages.len() + reader.reading.unchecked.len();
        let (before, unreadable) = (found(self), self.reading.unreadable);
        for (position, arg) in args.iter().enumerate() {
            if tools::find(arg, &[]).is_some_and(|tool| !matches!(tool.command.action, Action::Remote)) {
                self.command(&args[position..], input.clone());
            } else if arg.text.contains(' ') {
                self.script(&arg.text, None);
            }
            if found(self) > before || self.stopped {
                break;
            }
        }
        if let Some(script) = input.filter(|_| found(self) == before) {
            self.script(&script.text, None);
        }
        // Text that is not shell was no command after all.
        if !self.stopped {
            self.reading.unreadable = unreadable;
        }
    }
}
