//! pip 26, uv 0.14, pipx 1.22, Poetry 2.5, PDM, Pipenv 2027, Rye and pixi 0.69, with the options of older releases that
//! do no harm.

use crate::code::Language;
use crate::package::Installer;
use crate::read::table::Action::*;
use crate::read::table::Role::*;
use crate::read::table::{Command, Options, Syntax, Tool};

const HELP: Options = &[(Inert, "-h --help")];

const PIP: Options = &[
    (Requirements, "-r --requirement"),
    (Source, "-c -e --build-constraint --constraint --editable --group --requirements-from-script"),
    (Index, "-f -i --extra-index-url --find-links --index-url --pypi-url"),
    (Prereleases, "--pre"),
    (PrereleasesOf(true), "--all-releases"),
    (PrereleasesOf(false), "--only-final"),
    (Before, "--uploaded-prior-to"),
    (
        Value,
        "-C -d -t -w --abi --build-option --cache-dir --cert --client-cert --config-settings --default-timeout --dest
        --exists-action --global-option --implementation --install-option --keyring-provider --local-log --log
        --log-file --no-binary --only-binary --platform --prefix --progress-bar --proxy --python --python-version
        --refresh-package --report --resume-retries --retries --root --root-user-action --source --source-dir
        --source-directory --src --target --timeout --trusted-host --upgrade-strategy --use-deprecated --use-feature
        --wheel-dir",
    ),
    (Switch, "--upgrade --user"),
];

pub const PIP_OPTIONS: &[Options] = &[PIP, HELP];

static PIP_COMMANDS: &[&Command] = &[
    &Command::new("install", Install),
    // Both run the build script of a source distribution.
    &Command::new("download wheel", MayFetch),
    &Command::new("config", Choose(&[&Command::new("set", Configure).options(&[&[(Switch, "--global --site")]])])),
];

const UV: Options = &[
    (Index, "-f -i --default-index --extra-index-url --find-links --index --index-url"),
    (
        Source,
        "-b -c --build-constraint --build-constraints --constraint --constraints --override --overrides
        --with-editable",
    ),
    (Prereleases, "--pre"),
    (PrereleaseMode, "--prerelease --prerelease-package"),
    (Resolution, "--resolution"),
    (Before, "--exclude-newer --exclude-newer-package"),
    (
        Value,
        "-C -P -p --allow-insecure-host --cache-dir --cert --color --config-file --config-setting
        --config-setting-package --config-settings --config-settings-package --directory --env-file --exclude
        --excludes --extra --fork-strategy --group --index-strategy --keyring-provider --link-mode --no-binary-package
        --no-build-isolation-package --no-build-package --no-editable-package --no-extra --no-group
        --no-install-package --no-sources-package --only-group --output-format --package --preview-features --project
        --python --python-fetch --python-platform --python-preference --python-version --refresh-package
        --reinstall-package --tls-ca-store --torch-backend --trusted-host --upgrade-group
        --upgrade-package",
    ),
];

const UV_REQUIREMENTS: Options = &[(Requirements, "-r --requirement --requirements")];
const UV_PIP: Options = &[(Source, "-e --editable --group"), (Value, "-t --no-binary --only-binary --prefix --target")];
const UV_ADD: Options = &[(Value, "-m --bounds --branch --marker --optional --rev --script --tag")];
const UV_WITH: Options = &[(With, "-w --with --with-executables-from"), (Requirements, "--with-requirements")];
const UV_TOOL: Options = &[(Package, "--from")];

static UV_COMMANDS: &[&Command] = &[
    &Command::new("pip", Choose(&[&Command::new("install", Install), &Command::new("sync", InstallUnknown)]))
        .options(&[UV_PIP, UV_REQUIREMENTS]),
    &Command::new("add", Install).options(&[UV_ADD, UV_REQUIREMENTS]),
    &Command::new("run", Execute).options(&[UV_WITH]),
    &Command::new("sync lock", MayFetch).options(&[&[(Also, "-P --upgrade-package"), (Value, "--script")]]),
    &Command::new(
        "tool",
        Choose(&[
            &Command::new("install", Install).at_version(),
            &Command::new("run uvx", Run).at_version(),
            &Command::new("upgrade update", MayFetch).at_version(),
        ]),
    )
    .options(&[UV_TOOL, UV_WITH]),
];

const PIPX: Options = &[
    (Package, "--spec"),
    (Also, "--preinstall --with"),
    (Requirements, "-r --requirement"),
    (Source, "--lock"),
    (Index, "-i --index-url"),
    (PipArguments, "--pip-args"),
    (MinimumAge("days"), "--cooldown"),
    (
        Value,
        "--app --backend --fetch-python --include-resources-from --output --python --python-args --suffix
        --upgrade-strategy",
    ),
    (Switch, "--upgrade --with-suffix"),
];

static PIPX_COMMANDS: &[&Command] = &[
    &Command::new("install", Install),
    &Command::new("inject", Install).skip(1),
    &Command::new("run", Run).at_version(),
    &Command::new("upgrade", MayFetch),
    &Command::new("runpip", Choose(PIP_COMMANDS)).options(PIP_OPTIONS).skip(1),
];

const POETRY: Options = &[
    (Index, "--source"),
    (Prereleases, "--allow-prereleases"),
    (ValueOrPackage, "--optional"),
    (Value, "-C -E -G -P --directory --extras --group --markers --platform --project --python"),
];

static POETRY_ADD: Command = Command::new("add", Install);

static POETRY_COMMANDS: &[&Command] = &[
    &POETRY_ADD,
    &Command::new("self plugin", Choose(&[&POETRY_ADD])),
    &Command::new("run", Execute),
    &Command::new("update", MayFetch).options(&[&[(Value, "--only --with --without")]]),
];

const PDM: Options = &[
    (Source, "-e --editable --override"),
    (Prereleases, "--pre --prerelease"),
    (
        Value,
        "-C -G -L -c -k -p --config --config-setting --env --env-file --group --lockfile --project --skip --venv
        --working-dir",
    ),
];

static PDM_COMMANDS: &[&Command] = &[
    &Command::new("add", Install),
    &Command::new("self plugin", Choose(&[&Command::new("add", Install).options(&[&[(PipArguments, "--pip-args")]])])),
    &Command::new("update", MayFetch),
    &Command::new("run", Execute),
];

const PIPENV: Options = &[
    (Requirements, "-r --requirements"),
    (Source, "-e --editable"),
    (Index, "-i --index --pypi-mirror"),
    (Prereleases, "--pre"),
    (PipArguments, "--extra-pip-args"),
    (Value, "--categories --config-settings --extras --group --optional --python --resolver"),
];

static PIPENV_COMMANDS: &[&Command] =
    &[&Command::new("install", Install), &Command::new("update upgrade", MayFetch), &Command::new("run", Execute)];

const RYE: Options = &[
    (Origin, "--git --path --url"),
    (Inert, "--excluded"),
    (Prereleases, "--pre"),
    (Also, "--extra-requirement"),
    (
        Value,
        "-p --branch --features --include-dep --keyring-provider --optional --pin --pyproject --python --rev --tag
        --venv",
    ),
];

static RYE_COMMANDS: &[&Command] = &[
    &Command::new("add install", Install),
    &Command::new("tools", Choose(&[&Command::new("install", Install)])),
    &Command::new("run", Execute),
];

const PIXI: Options = &[(
    Value,
    "-c -e -f -m -p -s -w --auth-file --branch --channel --color --concurrent-downloads --concurrent-solves
    --environment --exclude --feature --manifest-path --pinning-strategy --platform --pypi-keyring-provider --rev
    --spec --subdir --tag --tls-root-certs --with --workspace",
)];

static PIXI_COMMANDS: &[&Command] = &[
    // Without `--pypi`, the packages are conda's.
    &Command::new("add a", Install).options(&[&[(Fetch(true), "--pypi"), (Origin, "-g --git")]]).opt_in(),
    // Only the manifest says which kind these are.
    &Command::new("update upgrade", InstallUnknown),
    &Command::new("run r", Task).options(&[&[(Inert, "-n --dry-run")]]),
    &Command::new("exec x", Task),
];

const PYTHON: Options = &[(Module, "-m"), (Code, "-c"), (Value, "-W -X --check-hash-based-pycs")];

const fn tool(installer: Installer, syntax: Syntax, environment: &'static [&str], command: Command) -> Tool {
    Tool { command, syntax, installer: Some(installer), environment }
}

const fn pip(environment: &'static [&str], command: Command) -> Tool {
    tool(Installer::Pip, Syntax::Abbreviated, environment, command)
}

const fn uv(command: Command) -> Tool {
    tool(Installer::Uv, Syntax::Exact, &["uv-"], command)
}

pub static TOOLS: &[Tool] = &[
    pip(&["pip-"], Command::new("pip", Choose(PIP_COMMANDS)).options(PIP_OPTIONS)),
    pip(&["pip-"], Command::new("pipx", Choose(PIPX_COMMANDS)).options(&[PIPX, HELP])),
    pip(&[], Command::new("pdm", Choose(PDM_COMMANDS)).options(&[PDM, HELP])),
    pip(&["pip-", "pipenv-"], Command::new("pipenv", Choose(PIPENV_COMMANDS)).options(&[PIPENV, HELP])),
    uv(Command::new("uv", Choose(UV_COMMANDS)).options(&[UV, HELP])),
    uv(Command::new("rye", Choose(RYE_COMMANDS)).options(&[RYE, HELP])),
    tool(Installer::Uv, Syntax::Exact, &[], Command::new("pixi", Choose(PIXI_COMMANDS)).options(&[PIXI, HELP])),
    uv(Command::new("uvx", Run).options(&[UV_TOOL, UV_WITH, UV, HELP]).at_version()),
    tool(
        Installer::Poetry,
        Syntax::Exact,
        &[],
        Command::new("poetry", Choose(POETRY_COMMANDS)).options(&[POETRY, HELP]),
    ),
    Tool {
        command: Command::new("python pythonw py pypy", Interpret(Language::Python)).options(&[PYTHON]),
        syntax: Syntax::Exact,
        installer: None,
        environment: &[],
    },
];
