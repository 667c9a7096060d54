//! Finds the commands that a script spells out for Python's `subprocess` and `os`, or Node's `child_process`.

mod javascript;
mod tokens;

use std::collections::BTreeMap;

use tokens::Token::{self, Group, Mark, Name, Text};

use crate::limits::{MAX_WORK, Unreadable};
use crate::read::Arg;

/// What a script is written in.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Language {
    #[default]
    Python,
    JavaScript,
}

/// JavaScript that names none of these starts no command.
const LAUNCHING_MODULES: [&str; 4] = ["child_process", "execa", "shelljs", "Bun.spawn"];
/// JavaScript's functions that take a command, or a program and a list of its arguments.
const LAUNCHERS: [&str; 10] = [
    "exec",
    "execSync",
    "execFile",
    "execFileSync",
    "spawn",
    "spawnSync",
    "execa",
    "execaSync",
    "execaCommand",
    "execaCommandSync",
];
/// Python's functions whose first argument is a command.
const RUNNERS: [&str; 11] = [
    "run",
    "call",
    "check_call",
    "check_output",
    "Popen",
    "getoutput",
    "getstatusoutput",
    "system",
    "popen",
    "spawn",
    "create_subprocess_shell",
];
/// Functions that take a file, and then the command as a list or as the remaining arguments.
const EXECUTORS: [&str; 4] = ["execv", "execvp", "execl", "execlp"];
/// Functions that pass their argument on, as far as a command line is concerned.
const CONVERTERS: [&str; 8] = ["str", "list", "tuple", "sorted", "split", "quote", "dedent", "which"];

/// What an expression gives.
#[derive(Clone, Debug)]
pub(crate) enum Value {
    /// A string. An unknown part is written as a shell expansion.
    Text(Arg),
    /// A sequence of strings.
    List(Vec<Arg>),
}

impl Value {
    fn into_list(self) -> Vec<Arg> {
        match self {
            Self::Text(text) => vec![text],
            Self::List(list) => list,
        }
    }

    fn into_text(self) -> Arg {
        Arg::join(&self.into_list(), " ")
    }

    fn join(self, separator: Self) -> Self {
        let separator: String = separator.into_text().text.chars().take(8).collect();
        Self::Text(Arg::join(&self.into_list(), &separator))
    }

    fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Text(left), Self::Text(right)) => Self::Text(Arg::join(&[left, right], "")),
            // Either the text was split into words, or the list is a loop's variable.
            (Self::Text(left), right) if left.text.contains(' ') => {
                let separator = if left.text.ends_with(char::is_alphanumeric) { " " } else { "" };
                Self::Text(Arg::join(&[left, right.into_text()], separator))
            }
            (left, right) => Self::List([left.into_list(), right.into_list()].concat()),
        }
    }
}

/// The commands in a script: a shell script as text, or a program and its arguments as a list.
pub(crate) fn commands(code: &str, language: Language) -> Result<Vec<Value>, Unreadable> {
    let tokens = match language {
        Language::Python => tokens::tokenize(code)?,
        Language::JavaScript if LAUNCHING_MODULES.iter().any(|name| code.contains(name)) => javascript::tokenize(code)?,
        Language::JavaScript => Vec::new(),
    };
    let mut script = Script { language, ..Script::default() };
    script.visit(&tokens);
    if script.work > MAX_WORK { Err(Unreadable::TooLarge) } else { Ok(script.commands) }
}

#[derive(Default)]
struct Script<'a> {
    language: Language,
    /// A name was imported from pip, so `main` is pip's.
    imports_pip: bool,
    commands: Vec<Value>,
    names: BTreeMap<&'a str, Value>,
    work: usize,
}

fn arguments<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    tokens.split(|token| matches!(token, Mark(b','))).filter(|argument| !argument.is_empty())
}

fn keyword_of<'a>(argument: &[Token<'a>]) -> Option<&'a str> {
    if let [Name(keyword), Mark(b'='), ..] = argument { Some(keyword) } else { None }
}

fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

fn unknown(name: &str) -> Value {
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    Value::Text(Arg::unknown(format!("${{{}}}", if is_name { name } else { "…" })))
}

impl<'a> Script<'a> {
    fn visit(&mut self, tokens: &[Token<'a>]) {
        for statement in tokens.split(|token| matches!(token, Mark(b'\n' | b';'))) {
            if let [Name("from"), Name(module), Name("import"), ..] = statement {
                self.imports_pip |= module.split('.').next() == Some("pip");
            }
            self.loop_variables(statement);
            for (position, token) in statement.iter().enumerate() {
                if let Group(bracket, inner) = token {
                    if let (b'(', Some(Name(function))) = (bracket, statement[..position].last()) {
                        self.call(function, inner);
                    }
                    self.visit(inner);
                }
            }
            // One statement of JavaScript may declare several names.
            match self.language {
                Language::Python => self.assignment(statement),
                Language::JavaScript => arguments(statement).for_each(|declaration| self.assignment(declaration)),
            }
        }
    }

    fn assignment(&mut self, statement: &[Token<'a>]) {
        let (name, value) = match statement {
            [Name(name), Mark(b'='), value @ ..] => (name, self.evaluate(value)),
            [Name(name), Mark(b'+'), Mark(b'='), value @ ..] => (name, self.lookup(name).plus(self.evaluate(value))),
            _ => return,
        };
        self.names.insert(name, value);
    }

    /// A loop's variable stands for all its values at once, which names the same packages as one at a time.
    fn loop_variables(&mut self, statement: &[Token<'a>]) {
        for clause in statement.split(|token| matches!(token, Name("for"))).skip(1) {
            let clause = if let [Group(b'(', head), ..] = clause { head } else { clause };
            if let [Name(name), Name("in" | "of"), rest @ ..] = clause {
                let mut values = rest.split(|token| matches!(token, Mark(b':') | Name("if")));
                match self.evaluate(values.next().unwrap_or_default()) {
                    // Whole commands cannot be merged, so each is read by itself.
                    Value::List(list) if list.iter().any(|item| item.text.contains(' ')) => {
                        self.names.insert(name, Value::Text(Arg::join(&list, "\n")))
                    }
                    list @ Value::List(_) => self.names.insert(name, list),
                    Value::Text(_) => self.names.remove(name),
                };
            }
        }
    }

    fn call(&mut self, function: &'a str, inner: &[Token<'a>]) {
        let positional = || arguments(inner).filter(|argument| keyword_of(argument).is_none());
        let command = match last_part(function) {
            method @ ("append" | "extend" | "push") => {
                let name = function[..function.len() - method.len()].trim_end_matches('.');
                if self.names.contains_key(name) {
                    let value = self.lookup(name).plus(self.list(positional()));
                    self.names.insert(name, value);
                }
                None
            }
            name if self.language == Language::JavaScript => LAUNCHERS.contains(&name).then(|| self.launch(inner)),
            name if RUNNERS.contains(&name) => {
                let named =
                    arguments(inner).find(|argument| matches!(keyword_of(argument), Some("args" | "cmd" | "command")));
                positional().next().or(named.map(|argument| &argument[2..])).map(|argument| self.evaluate(argument))
            }
            name if EXECUTORS.contains(&name) => Some(self.list(positional().skip(1))),
            "create_subprocess_exec" => Some(self.list(positional())),
            name if name.ends_with("main") && (self.imports_pip || function.starts_with("pip.")) => {
                Some(Value::Text(Arg::known("pip")).plus(self.list(positional())))
            }
            _ => None,
        };
        self.commands.extend(command);
    }

    /// The command in the arguments of one of the [`LAUNCHERS`].
    fn launch(&mut self, inner: &[Token<'a>]) -> Value {
        let mut arguments = arguments(inner);
        let command = self.evaluate(arguments.next().unwrap_or_default());
        let is_program = matches!(&command, Value::Text(text) if !text.text.contains(char::is_whitespace));
        match arguments.next() {
            Some(list @ [Group(b'[', _), ..]) if is_program => command.plus(self.evaluate(list)),
            // With `shell: true`, the command may hold arguments of its own.
            Some(list @ [Group(b'[', _), ..]) => command.plus(Value::Text(Arg::known(" "))).plus(self.evaluate(list)),
            // After a whole command, a name stands for options or a callback.
            Some(list @ [Name(_), ..]) if is_program => command.plus(Value::List(self.evaluate(list).into_list())),
            _ => command,
        }
    }

    fn list<'t>(&mut self, items: impl Iterator<Item = &'t [Token<'a>]>) -> Value
    where
        'a: 't,
    {
        Value::List(items.flat_map(|item| self.evaluate(item).into_list()).collect())
    }

    /// Counts the cost of making `value`. Past the limit, values stop growing.
    fn counted(&mut self, value: Value) -> Value {
        let cost = match &value {
            Value::Text(text) => text.text.len(),
            Value::List(list) => list.iter().map(|item| item.text.len() + 32).sum(),
        };
        self.work = self.work.saturating_add(cost);
        if self.work > MAX_WORK { Value::List(Vec::new()) } else { value }
    }

    fn lookup(&mut self, name: &str) -> Value {
        match self.names.get(name).filter(|_| self.work <= MAX_WORK) {
            Some(value) => self.counted(value.clone()),
            None if name == "sys.executable" => Value::Text(Arg::known("python")),
            None => unknown(name),
        }
    }

    fn evaluate(&mut self, expression: &[Token<'a>]) -> Value {
        let mut sum = Value::Text(Arg::known(""));
        for (position, term) in expression.split(|token| matches!(token, Mark(b'+'))).enumerate() {
            let term = self.term(term.strip_prefix(&[Mark(b'*')]).unwrap_or(term));
            sum = self.counted(if position == 0 { term } else { sum.plus(term) });
        }
        sum
    }

    fn term(&mut self, term: &[Token<'a>]) -> Value {
        let literals = term.iter().take_while(|token| matches!(token, Text { .. })).count();
        let (value, rest) = match term {
            [Text { .. }, ..] => (Value::Text(self.literal(&term[..literals])), &term[literals..]),
            [Group(b'(', inner), rest @ ..] if !inner.contains(&Mark(b',')) => (self.evaluate(inner), rest),
            [Group(b'(' | b'[' | b'{', inner), rest @ ..] => (self.list(arguments(inner)), rest),
            [Name(function), Group(b'(', inner), rest @ ..] => match function.rsplit_once('.') {
                Some((name, "split" | "strip")) if name != "shlex" => (self.lookup(name), rest),
                Some(("shlex", "join")) => (Value::Text(self.evaluate(inner).into_text()), rest),
                Some((name, "join")) if self.language == Language::JavaScript && self.names.contains_key(name) => {
                    let (list, separator) = (self.lookup(name), self.evaluate(inner));
                    (list.join(separator), rest)
                }
                _ if CONVERTERS.contains(&last_part(function)) => (self.evaluate(inner), rest),
                _ => return unknown(function),
            },
            [Name(name), rest @ ..] => (self.lookup(name), rest),
            _ => return unknown("…"),
        };
        match rest {
            [] | [Name(".split" | ".strip"), Group(..)] => value,
            [Name(".join"), Group(_, inner)] => match self.language {
                Language::Python => self.evaluate(inner).join(value),
                Language::JavaScript => value.join(self.evaluate(inner)),
            },
            [Name(".format"), Group(_, inner), ..] => self.format(value, "{}", inner),
            [Mark(b'%'), Group(b'(', inner)] => self.format(value, "%s", inner),
            [Mark(b'%'), rest @ ..] if !rest.contains(&Mark(b'%')) => self.format(value, "%s", rest),
            // The end of a path: `venv / "bin" / "pip"`.
            [.., Mark(b'/'), last @ Text { .. }] => Value::Text(self.literal(std::slice::from_ref(last))),
            _ => unknown("…"),
        }
    }

    fn format(&mut self, template: Value, slot: &str, values: &[Token<'a>]) -> Value {
        let template = template.into_text();
        let mut values = arguments(values);
        let mut parts = Vec::new();
        for (position, part) in template.text.split(slot).enumerate() {
            if position > 0 {
                let value = self.evaluate(values.next().unwrap_or_default());
                parts.push(value.into_text());
            }
            parts.push(template.part(part));
        }
        Value::Text(Arg::join(&parts, ""))
    }

    /// Adjacent string literals, with the fields of f-strings filled in.
    fn literal(&mut self, tokens: &[Token<'a>]) -> Arg {
        let mut parts = Vec::new();
        for token in tokens {
            let Text { text, formatted } = token else { continue };
            let mut rest = text.as_ref();
            while *formatted
                && let Some((before, after)) = rest.split_once('{')
                && let Some((field, after)) = after.split_once('}')
            {
                parts.push(Arg::known(before));
                let value = self.lookup(field);
                parts.push(self.counted(value).into_text());
                rest = after;
            }
            parts.push(Arg::known(rest));
        }
        Arg::join(&parts, "")
    }
}
