//! The shape of the tables that describe each program's command line.

use crate::package::Installer;

/// What an option means. An option that no table lists is a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Takes no value. Listed only to override a parent's option, or where it bears on abbreviations.
    Switch,
    /// With it the program fetches and runs nothing.
    Inert,
    /// A runner may fetch what is missing (`true`), or only runs what is there.
    Fetch(bool),
    /// Pre-releases compete with final ones.
    Prereleases,
    /// The operands are a shell script.
    ShellMode,
    /// The script is on standard input, and the operands are its arguments.
    ScriptOnInput,
    /// Takes the next argument only if that is one of these words.
    Choice(&'static str),
    /// Takes a value that is of no interest.
    Value,
    /// Took no value in older releases, so its value is the package if there is no other.
    ValueOrPackage,
    /// Names the package to fetch, in place of the operand.
    Package,
    /// Names one more package.
    Also,
    /// Names more packages, separated by commas.
    With,
    /// Names a file of requirements.
    Requirements,
    /// Names a file, path or URL that adds packages or changes their versions.
    Source,
    /// Names another index.
    Index,
    /// The npm tag to prefer.
    Tag,
    /// uv's pre-release strategy.
    PrereleaseMode,
    /// Pre-releases compete (`true`) or are left out, for the packages that it lists.
    PrereleasesOf(bool),
    /// uv's choice between highest and lowest versions.
    Resolution,
    /// A date or duration that leaves out newer releases.
    Before,
    /// The same, as a number of this unit.
    MinimumAge(&'static str),
    /// More options, for pip.
    PipArguments,
    /// A shell script to run.
    Script,
    /// The start of a command that the operands continue.
    CommandStart,
    /// Python code to run. The arguments after it are its own.
    Code,
    /// A Python module to run. The arguments after it are its own.
    Module,
    /// The text that `xargs` replaces.
    Placeholder,
}

impl Role {
    pub fn takes_value(self) -> bool {
        use Role::*;
        !matches!(self, Switch | Inert | Fetch(_) | Prereleases | ShellMode | ScriptOnInput | Choice(_))
    }
}

/// Options by role. Names are separated by white space.
pub type Options = &'static [(Role, &'static str)];

/// How a program's parser reads options.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// `-abc`, `-ovalue`, `--name value`, `--name=value`.
    Exact,
    /// The same, and a long name may be cut short.
    Abbreviated,
    /// npm's: dashes do not count, names may be cut short, and a switch takes `true` or `false`.
    Nopt,
}

/// What a command does with its operands.
#[derive(Clone, Copy)]
pub enum Action {
    /// The first one chooses among these. Any other does nothing of interest.
    Choose(&'static [&'static Command]),
    /// Each is a package.
    Install,
    /// Each is a package that may be fetched, though the command is no plain install.
    MayFetch,
    /// Each is a file of requirements.
    InstallFiles,
    /// The first is a package to fetch and run; the rest are its arguments.
    Run,
    /// The same, for the package `create-NAME`.
    Create,
    /// The first is a file to run, or a package as `npm:NAME`; the rest are its arguments.
    RunModule,
    /// They are a name and a value for the tool's configuration.
    Configure,
    /// They are a command.
    Execute,
    /// Joined, they are a shell script.
    Evaluate,
    /// The first is a shell script, and the rest are signals.
    Trap,
    /// They are `NAME=VALUE` assignments.
    Export,
    /// A shell's: a script, or a file that holds one.
    Shell,
    /// They are of no interest: it runs the script in an option, or the one on standard input.
    Login,
    /// Python's: a file to run, unless an option names code or a module.
    Python,
    /// They are a command, which gets more arguments from standard input.
    Xargs,
    /// Commands follow `-exec`.
    Find,
    /// Somewhere among them is a command, such as one for a container or another machine.
    Remote,
}

/// A program or one of its subcommands. It also has its parents' options.
pub struct Command {
    /// Its name and aliases, separated by white space.
    pub names: &'static str,
    pub action: Action,
    /// Searched in order.
    pub options: &'static [Options],
    /// Operands that come before those of the action, such as a workspace's name.
    pub skip: usize,
    /// Options may follow the command that it runs, up to `--`.
    pub interspersed: bool,
    /// `name@1.2` pins a Python package.
    pub at_version: bool,
}

impl Command {
    pub const fn new(names: &'static str, action: Action) -> Self {
        Self { names, action, options: &[], skip: 0, interspersed: false, at_version: false }
    }

    pub const fn options(self, options: &'static [Options]) -> Self {
        Self { options, ..self }
    }

    pub const fn skip(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    pub const fn interspersed(self) -> Self {
        Self { interspersed: true, ..self }
    }

    pub const fn at_version(self) -> Self {
        Self { at_version: true, ..self }
    }
}

/// A program that installs packages or runs other commands.
pub struct Tool {
    pub command: Command,
    pub syntax: Syntax,
    pub installer: Option<Installer>,
    /// A variable that starts with one of these sets the option that the rest of its name spells.
    pub environment: &'static [&'static str],
}

/// Whether `name` is in a list separated by white space.
pub fn lists(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}
