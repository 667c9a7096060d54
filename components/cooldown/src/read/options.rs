//! Separates options from operands, as the program's own parser would.

use super::Arg;
use super::table::{Options, Role, Syntax, lists};

/// No real cluster of short options is longer.
const MAX_CLUSTER: usize = 16;

/// A command line that is being read from left to right.
pub struct Scanner<'a> {
    /// The arguments not yet read.
    pub rest: &'a [Arg],
    /// The options read so far, with their values. A switch has an empty one.
    pub found: Vec<(Role, Arg)>,
    syntax: Syntax,
    /// The innermost subcommand's tables are last.
    tables: Vec<Options>,
    options_ended: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(args: &'a [Arg], syntax: Syntax) -> Self {
        Self { rest: args, found: Vec::new(), syntax, tables: Vec::new(), options_ended: false }
    }

    /// Adds a subcommand's options, which override those known so far.
    pub fn enter(&mut self, tables: &[Options]) {
        self.tables.extend(tables.iter().rev());
    }

    /// Reads options up to the next operand, and leaves that first in `rest`.
    pub fn skip_options(&mut self) {
        while let Some((arg, rest)) = self.rest.split_first()
            && !self.options_ended
            && arg.text.len() > 1
            && arg.text.starts_with('-')
        {
            self.rest = rest;
            // A program that hands the rest on to an installer lists `--` as a switch.
            if arg.text == "--" && self.role("--").is_none() {
                self.options_ended = true;
            } else {
                self.option(arg);
            }
        }
    }

    pub fn operand(&mut self) -> Option<&'a Arg> {
        self.skip_options();
        self.rest.split_off_first()
    }

    /// All the remaining operands, wherever options stand among them.
    pub fn operands(&mut self) -> Vec<Arg> {
        std::iter::from_fn(|| self.operand()).cloned().collect()
    }

    pub fn has(&self, role: Role) -> bool {
        self.values(role).next().is_some()
    }

    pub fn values(&self, role: Role) -> impl Iterator<Item = &Arg> {
        self.found.iter().filter(move |(found, _)| *found == role).map(|(_, value)| value)
    }

    /// The role of the option with exactly this name.
    pub fn role(&self, name: &str) -> Option<Role> {
        // `contains` is the quicker test, and rules out most rows.
        self.rows().find(|(_, names)| names.contains(name) && lists(names, name)).map(|(role, _)| *role)
    }

    fn rows(&self) -> impl Iterator<Item = &'static (Role, &'static str)> {
        self.tables.iter().rev().flat_map(|table| table.iter())
    }

    /// The role of the option that starts with `prefix`.
    fn abbreviated(&self, prefix: &str) -> Option<Role> {
        let mut roles = self.rows().flat_map(|(role, names)| {
            names.split_ascii_whitespace().filter(|name| name.starts_with(prefix)).map(move |_| *role)
        });
        let first = roles.next().filter(|_| self.syntax != Syntax::Exact)?;
        // npm takes an ambiguous name for an unknown switch. For the others it may be an older release's only match.
        (self.syntax != Syntax::Nopt || roles.next().is_none()).then_some(first)
    }

    fn option(&mut self, arg: &Arg) {
        let (name, attached) = arg.text.split_once('=').map_or((&*arg.text, None), |(name, value)| (name, Some(value)));
        if name.starts_with("--") && name.ends_with(":registry") {
            self.take(Role::Index, arg, attached);
        } else if self.syntax == Syntax::Nopt {
            self.nopt(name.trim_start_matches('-'), arg, attached);
        } else if name.starts_with("--") {
            let role = self.role(name).or_else(|| self.abbreviated(name));
            self.take(role.unwrap_or(Role::Switch), arg, attached);
        } else {
            self.cluster(arg);
        }
    }

    fn nopt(&mut self, name: &str, arg: &Arg, attached: Option<&str>) {
        let long = format!("--{name}");
        if let Some(role) = self.role(&long).or_else(|| self.role(&long[1..])) {
            return self.take(role, arg, attached);
        }
        let letters: Option<Vec<Role>> =
            name.chars().take(MAX_CLUSTER).map(|letter| self.role(&format!("-{letter}"))).collect();
        match letters.as_deref() {
            Some([switches @ .., last]) => {
                self.found
                    .extend(switches.iter().filter(|role| !role.takes_value()).map(|role| (*role, Arg::known(""))));
                self.take(*last, arg, attached);
            }
            _ => self.take(self.abbreviated(&long).unwrap_or(Role::Switch), arg, attached),
        }
    }

    /// `-abc`, where the first letter that takes a value takes the rest.
    fn cluster(&mut self, arg: &Arg) {
        let mut letters = arg.text[1..].chars();
        for _ in 0..MAX_CLUSTER {
            let Some(letter) = letters.next().filter(|letter| *letter != '=') else { return };
            let role = self.role(&format!("-{letter}")).unwrap_or(Role::Switch);
            if role.takes_value() {
                let rest = letters.as_str();
                return self.take(role, arg, (!rest.is_empty()).then(|| rest.strip_prefix('=').unwrap_or(rest)));
            }
            self.take(role, arg, None);
        }
    }

    fn take(&mut self, role: Role, arg: &Arg, attached: Option<&str>) {
        let takes = |next: &Arg| match role {
            Role::Choice(words) => lists(words, &next.text),
            _ => role.takes_value() || (self.syntax == Syntax::Nopt && lists("true false", &next.text)),
        };
        let value = match attached {
            Some(value) => Some(arg.part(value)),
            None if self.rest.first().is_some_and(takes) => self.rest.split_off_first().cloned(),
            None => None,
        };
        self.options_ended |= matches!(role, Role::Code | Role::Module);
        let negated = value.as_ref().is_some_and(|value| value.text == "false");
        match role {
            Role::Switch | Role::Value | Role::Choice(_) => {}
            Role::Fetch(fetch) => self.found.push((Role::Fetch(fetch != negated), Arg::known(""))),
            _ if role.takes_value() => self.found.extend(value.map(|value| (role, value))),
            _ if negated => {}
            _ => self.found.push((role, Arg::known(""))),
        }
    }
}
