//! Finds the packages that a shell command or a Python script would fetch. Nothing here does any I/O.

mod expand;
mod installer;
mod invoke;
mod mention;
mod metadata;
mod operand;
mod options;
mod output;
mod table;
mod tools;
mod walk;

use std::collections::{BTreeMap, HashSet};

use crate::code::{self, Language, Value};
use crate::limits::{MAX_BYTES, MAX_DEPTH, MAX_WORK, Unreadable};
use crate::package::Package;

/// What one step of reading costs, beside the bytes that it handles.
const STEP: usize = 128;

/// What a command would fetch.
#[derive(Debug, Default)]
pub struct Reading {
    /// In the order of the command, without repeats.
    pub packages: Vec<Package>,
    /// Files, paths, URLs, expansions and indexes, whose contents cannot be known from the text.
    pub unchecked: Vec<String>,
    /// Why there may be more.
    pub unreadable: Option<Unreadable>,
}

impl Reading {
    /// Whether the command has nothing to do with installing.
    pub fn is_empty(&self) -> bool {
        self.packages.is_empty() && self.unchecked.is_empty() && self.unreadable.is_none()
    }
}

/// Reads a shell command.
pub fn shell(command: &str) -> Reading {
    if mention::plainly_installs_nothing(command) {
        return Reading::default();
    }
    read(command, |reader| _ = reader.script(command, None))
}

/// Reads a Python script for the commands that it starts.
pub fn python(code: &str) -> Reading {
    read(code, |reader| reader.code(code, Language::Python))
}

fn read(text: &str, pass: impl Fn(&mut Reader)) -> Reading {
    if !mention::mentions_installer(text) {
        return Reading::default();
    }
    if text.len() > MAX_BYTES {
        return Reading { unreadable: Some(Unreadable::TooLarge), ..Reading::default() };
    }
    let mut reader = Reader::default();
    pass(&mut reader);
    if reader.could_guess && !reader.stopped {
        // What a variable holds depends on which branches ran. So the first pass reports `$PKG` as unchecked, and
        // a second adds what it probably holds.
        reader = Reader { guessing: true, indirect: true, reading: reader.reading, ..Reader::default() };
        pass(&mut reader);
    }
    let mut reading = reader.reading;
    reading.packages.sort_by_key(|package| package.indirect);
    keep_first(&mut reading.packages, |package| Package { indirect: false, ..package.clone() });
    keep_first(&mut reading.unchecked, String::clone);
    reading
}

fn keep_first<T, K: std::hash::Hash + Eq>(items: &mut Vec<T>, key: impl Fn(&T) -> K) {
    if items.len() > 1 {
        let mut seen = HashSet::new();
        items.retain(|item| seen.insert(key(item)));
    }
}

/// One argument of a command, after quote removal.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Arg {
    /// An expansion whose value is unknown stays here as it was typed.
    pub text: String,
    pub known: bool,
}

impl Arg {
    pub fn known(text: impl Into<String>) -> Self {
        Self { text: text.into(), known: true }
    }

    pub fn unknown(text: impl Into<String>) -> Self {
        Self { text: text.into(), known: false }
    }

    /// Other text that is as well known as this.
    pub fn part(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), known: self.known }
    }

    pub fn join(args: &[Self], separator: &str) -> Self {
        let texts: Vec<&str> = args.iter().map(|arg| arg.text.as_str()).collect();
        Self { text: texts.join(separator), known: args.iter().all(|arg| arg.known) }
    }
}

/// The text on a command's standard input or output, where the command line spells it out.
type Stream = Option<Arg>;

struct Variable {
    value: String,
    /// It is a loop's variable, not an assignment that may or may not have run.
    certain: bool,
}

/// Follows a command as a shell would, and notes what its installers are asked for.
#[derive(Default)]
struct Reader {
    reading: Reading,
    variables: BTreeMap<String, Variable>,
    /// Assignments in effect, oldest first, for installers that take options from the environment.
    environment: Vec<(String, Arg)>,
    /// Files that the command itself writes.
    files: BTreeMap<String, Arg>,
    guessing: bool,
    could_guess: bool,
    indirect: bool,
    depth: usize,
    work: usize,
    /// A limit was passed, so nothing more is read.
    stopped: bool,
}

impl Reader {
    fn fail(&mut self, problem: Unreadable) {
        self.stopped |= matches!(problem, Unreadable::TooLarge | Unreadable::TooDeep);
        self.reading.unreadable.get_or_insert(problem);
    }

    /// Counts one step that handles `bytes` of text, and says whether to go on.
    fn spend(&mut self, bytes: usize) -> bool {
        self.work = self.work.saturating_add(bytes).saturating_add(STEP);
        if self.work > MAX_WORK {
            self.fail(Unreadable::TooLarge);
        }
        !self.stopped
    }

    /// Runs `inner` one level deeper, within the limits.
    fn nested<T: Default>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth > MAX_DEPTH {
            self.fail(Unreadable::TooDeep);
        }
        if !self.spend(0) {
            return T::default();
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    fn indirectly(&mut self, inner: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.indirect, true);
        inner(self);
        self.indirect = outer;
    }

    /// Gives `value` in the guessing pass, and otherwise notes that such a pass is worth making.
    fn guess<T>(&mut self, value: Option<T>) -> Option<T> {
        self.could_guess |= value.is_some();
        value.filter(|_| self.guessing)
    }

    fn unchecked(&mut self, text: &str) {
        if !self.guessing && !text.trim().is_empty() && self.spend(text.len()) {
            self.reading.unchecked.push(text.to_owned());
        }
    }

    fn code(&mut self, code: &str, language: Language) {
        if !self.spend(code.len()) || !mention::mentions_installer(code) {
            return;
        }
        match code::commands(code, language) {
            Err(problem) => self.fail(problem),
            Ok(commands) => {
                for command in commands {
                    match command {
                        Value::List(args) => _ = self.command(&args, None),
                        Value::Text(script) if mention::mentions_installer(&script.text) => {
                            self.script(&script.text, None);
                        }
                        Value::Text(_) => {}
                    }
                }
            }
        }
    }
}
