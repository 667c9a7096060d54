//! Visits every command of a script, in every branch.

use brush_parser::ast::{
    Assignment, AssignmentName, AssignmentValue, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand,
    CompoundList, ForClauseCommand, IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect,
    RedirectList, SimpleCommand,
};

use super::{Arg, Reader, STEP, Stream, Variable};
use crate::shell::{self, Piece};

impl Reader {
    /// Reads a script that has `input` on its standard input, and gives what it prints.
    pub(super) fn script(&mut self, script: &str, input: Stream) -> Stream {
        if !self.spend(script.len()) {
            return None;
        }
        let lifted = shell::lift(script);
        if let Some(problem) = lifted.problem {
            self.fail(problem);
        }
        Walker { reader: self, pieces: &lifted.pieces }.flat(&lifted.flat, input)
    }

    /// Notes `NAME=VALUE`.
    pub(super) fn assign(&mut self, name: &str, value: Arg) {
        if value.known {
            self.variables.insert(name.to_owned(), Variable { value: value.text.clone(), certain: false });
        } else {
            self.variables.remove(name);
        }
        self.environment.push((name.to_owned(), value));
    }
}

/// A reader inside one script, whose placeholders stand for `pieces`.
pub(super) struct Walker<'a> {
    pub reader: &'a mut Reader,
    pub pieces: &'a [Piece<'a>],
}

/// Where a command's redirections lead.
#[derive(Default)]
struct Redirections {
    input: Stream,
    /// The file, and whether it is appended to.
    output: Option<(String, bool)>,
}

/// The output of several commands. What is unknown is left out, and makes the whole unknown.
#[derive(Default)]
struct Outputs {
    known: Vec<Arg>,
    gaps: bool,
}

impl Outputs {
    fn add(&mut self, output: Stream) {
        self.gaps |= output.is_none();
        self.known.extend(output);
    }

    fn finish(mut self) -> Stream {
        let mut whole = if self.known.len() > 1 { Arg::join(&self.known, "") } else { self.known.pop()? };
        whole.known &= !self.gaps;
        Some(whole)
    }
}

impl Walker<'_> {
    fn nested(&mut self, inner: impl FnOnce(&mut Walker) -> Stream) -> Stream {
        let pieces = self.pieces;
        self.reader.nested(|reader| inner(&mut Walker { reader, pieces }))
    }

    /// Parses and reads flat text.
    pub fn flat(&mut self, flat: &str, input: Stream) -> Stream {
        if !self.reader.spend(flat.len() * 4) {
            return None;
        }
        self.nested(|walker| match shell::parse(flat, |tokens| walker.reader.spend(tokens.saturating_mul(STEP))) {
            Ok(program) => walker.lists(&program.complete_commands, &input),
            Err(problem) => {
                walker.reader.fail(problem);
                for words in shell::simple_commands(flat) {
                    let args: Vec<Arg> = words.flat_map(|word| walker.fields(word)).collect();
                    let command = walker.reader.assignments(&args);
                    walker.reader.command(command, None);
                }
                None
            }
        })
    }

    fn lists<'l>(&mut self, lists: impl IntoIterator<Item = &'l CompoundList>, input: &Stream) -> Stream {
        let mut outputs = Outputs::default();
        for (_, pipeline) in lists.into_iter().flat_map(|list| &list.0).flat_map(|item| &item.0) {
            if !self.reader.spend(input.as_ref().map_or(0, |input| input.text.len())) {
                return None;
            }
            outputs.add(pipeline.seq.iter().fold(input.clone(), |input, command| self.command(command, input)));
        }
        outputs.finish()
    }

    fn command(&mut self, command: &Command, input: Stream) -> Stream {
        match command {
            Command::Simple(simple) => self.simple(simple, input),
            Command::Compound(compound, redirects) => self.redirected(compound, redirects.as_ref(), input),
            // A function is read where it is defined, as if it were called.
            Command::Function(function) => self.redirected(&function.body.0, function.body.1.as_ref(), None),
            // `shell::parse` has reworded these as simple commands.
            Command::ExtendedTest(..) => None,
        }
    }

    fn redirected(&mut self, compound: &CompoundCommand, redirects: Option<&RedirectList>, input: Stream) -> Stream {
        let mut redirections = Redirections { input, output: None };
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, &mut redirections);
        }
        let output = self.nested(|walker| walker.compound(compound, &redirections.input));
        self.deliver(output, redirections.output)
    }

    fn compound(&mut self, compound: &CompoundCommand, input: &Stream) -> Stream {
        match compound {
            CompoundCommand::BraceGroup(group) => self.lists([&group.list], input),
            CompoundCommand::Subshell(subshell) => self.lists([&subshell.list], input),
            CompoundCommand::ForClause(clause) => self.for_loop(clause, input),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.lists([&clause.0, &clause.1.list], input)
            }
            CompoundCommand::IfClause(clause) => {
                let elses = clause.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
                self.lists([&clause.condition, &clause.then].into_iter().chain(elses), input)
            }
            CompoundCommand::CaseClause(clause) => {
                for word in clause.cases.iter().flat_map(|case| &case.patterns).chain([&clause.value]) {
                    self.text(&word.value);
                }
                self.lists(clause.cases.iter().flat_map(|case| &case.cmd), input)
            }
            CompoundCommand::Coprocess(coprocess) => self.command(&coprocess.body, None),
            // `shell::lift` has replaced arithmetic with placeholders.
            CompoundCommand::Arithmetic(_) | CompoundCommand::ArithmeticForClause(_) => None,
        }
    }

    /// Reads the body once for each literal value, and once more if any value is unknown.
    fn for_loop(&mut self, clause: &ForClauseCommand, input: &Stream) -> Stream {
        let name = self.text(&clause.variable_name).text;
        let mut values = Vec::new();
        for word in clause.values.iter().flatten() {
            let glob = word.value.contains(['*', '?']);
            values.extend(self.fields(&word.value).into_iter().map(|arg| (arg.known && !glob).then_some(arg.text)));
        }
        let any_unknown = values.is_empty() || values.contains(&None);
        let mut outputs = Outputs::default();
        for value in values.into_iter().filter(Option::is_some).chain(any_unknown.then_some(None)) {
            match value {
                Some(value) => self.reader.variables.insert(name.clone(), Variable { value, certain: true }),
                None => self.reader.variables.remove(&name),
            };
            outputs.add(self.lists([&clause.body.list], input));
        }
        self.reader.variables.entry(name).and_modify(|variable| variable.certain = false);
        outputs.finish()
    }

    fn simple(&mut self, simple: &SimpleCommand, input: Stream) -> Stream {
        let mut redirections = Redirections { input, output: None };
        let mut assignments = Vec::new();
        let mut args = Vec::new();
        for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::AssignmentWord(assignment, _) => assignments.push(self.assignment(assignment)),
                other => self.item(other, &mut args, &mut redirections),
            }
        }
        if let Some(word) = &simple.word_or_name {
            args.extend(self.fields(&word.value));
        }
        for item in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
            self.item(item, &mut args, &mut redirections);
        }
        let outer = self.reader.environment.len();
        let own = outer..outer + assignments.len();
        for (name, value) in assignments {
            self.reader.assign(&name, value);
        }
        if args.is_empty() {
            return self.deliver(Some(Arg::known("")), redirections.output);
        }
        let output = self.reader.command(&args, redirections.input);
        self.reader.environment.drain(own);
        self.deliver(output, redirections.output)
    }

    fn assignment(&mut self, assignment: &Assignment) -> (String, Arg) {
        let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) = &assignment.name;
        let (mut values, separator) = match &assignment.value {
            AssignmentValue::Scalar(word) => (vec![self.text(&word.value)], ""),
            AssignmentValue::Array(items) => {
                (items.iter().flat_map(|(_, word)| self.fields(&word.value)).collect(), " ")
            }
        };
        if let Some(old) = self.reader.variables.get(name).filter(|_| assignment.append) {
            values.insert(0, Arg::known(&old.value));
        }
        let value = Arg::join(&values, separator);
        self.reader.spend(value.text.len());
        (name.clone(), value)
    }

    fn item(&mut self, item: &Item, args: &mut Vec<Arg>, redirections: &mut Redirections) {
        match item {
            Item::Word(word) | Item::AssignmentWord(_, word) => args.extend(self.fields(&word.value)),
            Item::IoRedirect(redirect) => self.redirect(redirect, redirections),
            Item::ProcessSubstitution(_, subshell) => _ = self.nested(|walker| walker.lists([&subshell.list], &None)),
        }
    }

    fn redirect(&mut self, redirect: &IoRedirect, redirections: &mut Redirections) {
        match redirect {
            IoRedirect::HereString(descriptor, word) => {
                let text = self.text(&word.value);
                if matches!(descriptor, None | Some(0)) {
                    redirections.input = Some(text);
                }
            }
            IoRedirect::File(descriptor, kind, Target::Filename(word) | Target::Duplicate(word)) => {
                let path = self.text(&word.value).text;
                match (descriptor, kind) {
                    (None | Some(0), Kind::Read) => redirections.input = Some(self.reader.file_or_name(&path)),
                    (None | Some(1), Kind::Write | Kind::Clobber) => redirections.output = Some((path, false)),
                    (None | Some(1), Kind::Append) => redirections.output = Some((path, true)),
                    _ => {}
                }
            }
            IoRedirect::File(_, _, Target::ProcessSubstitution(_, subshell)) => {
                self.nested(|walker| walker.lists([&subshell.list], &None));
            }
            IoRedirect::OutputAndError(word, append) => {
                redirections.output = Some((self.text(&word.value).text, *append))
            }
            IoRedirect::File(_, _, Target::Fd(_)) | IoRedirect::HereDocument(..) => {}
        }
    }

    fn deliver(&mut self, output: Stream, file: Option<(String, bool)>) -> Stream {
        let Some((path, append)) = file else { return output };
        self.reader.write_file(&path, output, append);
        Some(Arg::known(""))
    }
}
