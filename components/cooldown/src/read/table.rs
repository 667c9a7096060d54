//! The shape of the tables that describe each program's command line.

use crate::code::Language;
use crate::package::Installer;

/// The name of the subcommand that applies when no other does. The word that matched none is its first operand.
pub const OTHERWISE: &str = "*";

/// What an option means. An option that no table lists is a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Takes no value. Listed only to override a parent's option, or where it bears on abbreviations.
    Switch,
    /// With it the program fetches and runs nothing.
    Inert,
    /// The command fetches from the registry (`true`), or does not: a runner then only runs what is there.
    Fetch(bool),
    /// Pre-releases compete with final ones.
    Prereleases,
    /// The operands are a script, in the language of a shell or interpreter.
    ShellMode,
    /// Only the first operand is installed, and it may be a file. The rest are its arguments.
    Program,
    /// Operands that name no protocol have this one.
    Protocol(&'static str),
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
    /// Names the repository, path or URL that the operands come from, in place of the index.
    Origin,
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
    /// The same, where a bare number is of this unit.
    MinimumAge(&'static str),
    /// More options, for pip.
    PipArguments,
    /// A shell script to run.
    Script,
    /// The start of a command that the operands continue.
    CommandStart,
    /// An interpreter's code to run. The arguments after it are its own.
    Code,
    /// A Python module to run. The arguments after it are its own.
    Module,
    /// The text that `xargs` replaces.
    Placeholder,
}

impl Role {
    pub fn takes_value(self) -> bool {
        use Role::*;
        !matches!(
            self,
            Switch | Inert | Fetch(_) | Prereleases | ShellMode | Program | Protocol(_) | ScriptOnInput | Choice(_)
        )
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
    /// The first one chooses among these. Any other goes to the one named [`OTHERWISE`], if there is one.
    Choose(&'static [&'static Command]),
    /// Each is a package.
    Install,
    /// Each is a package that may be fetched, though the command is no plain install.
    MayFetch,
    /// Each is something whose packages cannot be known, such as a file of requirements.
    InstallUnknown,
    /// The first is the version of the tool itself to fetch.
    SelfUpdate,
    /// Each that has one of these prefixes is, without it, the operand of the command beside the prefix.
    Delegate(&'static [(&'static str, &'static str)]),
    /// The first is a package to fetch and run; the rest are its arguments.
    Run,
    /// The same, for the package `create-NAME`.
    Create,
    /// The first is a file or URL to run, or a package as `npm:NAME`; the rest are its arguments.
    RunModule,
    /// They are a name and a value for the tool's configuration.
    Configure,
    /// They are a command.
    Execute,
    /// One alone is a shell script, and several are a command.
    Task,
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
    /// An interpreter's: a file to run, unless an option names code or a module.
    Interpret(Language),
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
    /// It fetches from the registry only with a [`Role::Fetch`] option.
    pub opt_in: bool,
    /// Its operands may name Node or a package manager, not all of whose releases are npm packages.
    pub toolchain: bool,
}

impl Command {
    pub const fn new(names: &'static str, action: Action) -> Self {
        Self {
            names,
            action,
            options: &[],
            skip: 0,
            interspersed: false,
            at_version: false,
            opt_in: false,
            toolchain: false,
        }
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

    pub const fn opt_in(self) -> Self {
        Self { opt_in: true, ..self }
    }

    pub const fn toolchain(self) -> Self {
        Self { toolchain: true, ..self }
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

/// The subcommand with this name or alias.
pub fn named(subcommands: &[&'static Command], name: &str) -> Option<&'static Command> {
    subcommands.iter().copied().find(|subcommand| lists(subcommand.names, name))
}

/// Whether `name` is in a list separated by white space.
pub fn lists(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}
