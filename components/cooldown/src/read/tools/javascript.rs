//! npm 11, pnpm 12, Yarn 1 and 4, Bun 1.5, Deno 2.8, Corepack 0.34, Expo, Volta and Node, with the options of older
//! releases that do no harm.

use crate::code::Language::JavaScript;
use crate::package::Installer;
use crate::read::table::Action::*;
use crate::read::table::Role::*;
use crate::read::table::{Command, OTHERWISE, Options, Syntax, Tool};

const NPM: Options = &[
    (Index, "--registry --reg"),
    (Package, "--package"),
    (Tag, "--tag"),
    (Before, "--before --enjoy-by"),
    (MinimumAge("days"), "--min-release-age"),
    (Inert, "-h -H -? --help --usage"),
    (Choice("always true false"), "--color"),
    (
        Value,
        "-C -L -c -m -w --_auth --access --allow-directory --allow-file --allow-git --allow-remote --allow-scripts
        --also --audit-level --auth-type --browser --ca --cache --cache-max --cache-min --cafile --call --cert --cidr
        --cpu --depth --diff --diff-dst-prefix --diff-src-prefix --diff-unified --editor --expect-result-count
        --expires --fetch-retries --fetch-retry-factor --fetch-retry-maxtimeout --fetch-retry-mintimeout
        --fetch-timeout --git --globalconfig --heading --https-proxy --include --init-author-email --init-author-name
        --init-author-url --init-license --init-module --init-type --init-version --init.author.email
        --init.author.name --init.author.url --init.license --init.module --init.version --install-strategy --key
        --libc --local-address --location --lockfile-version --loglevel --logs-dir --logs-max --maxsockets --message
        --min-release-age-exclude --name --node-gyp --node-options --noproxy --omit --only --orgs --orgs-permission
        --os --otp --pack-destination --packages --packages-and-scopes-permission --password --prefix
        --preid --provenance-file --proxy --replace-registry-host --save-prefix --sbom-format --sbom-type --scope
        --scopes --script-shell --searchexclude --searchlimit --searchopts --searchstaleness --shell
        --tag-version-prefix --token-description --umask --user-agent --userconfig --viewer --which --workspace",
    ),
    (
        Switch,
        "-B -D -E -O -P -S -a -d -f -g -l -n -p -q -s -v -y --all --allow-same-version --allow-scripts-pending
        --allow-scripts-pin --audit --bin-links --bypass-2fa --commit-hooks --dangerously-allow-all-scripts --dd --ddd
        --desc --description --dev --diff-ignore-all-space --diff-name-only --diff-no-prefix --diff-text --dry-run
        --engine-strict --expect-results --force --foreground-scripts --format-package-lock --fund --git-tag-version
        --global --global-style --if-present --ignore-scripts --include-attestations --include-staged
        --include-workspace-root --init-private --install-links --iwr --json --legacy-bundling --legacy-peer-deps
        --link --local --long --no --offline --omit-lockfile-registry-resolved --optional --package-lock
        --package-lock-only --packages-all --parseable --porcelain --prefer-dedupe --prefer-offline --prefer-online
        --production --progress --provenance --quiet --read-only --readonly --rebuild-bundle --save --save-bundle
        --save-dev --save-exact --save-optional --save-peer --save-prod --shrinkwrap --sign-git-commit --sign-git-tag
        --silent --strict-allow-scripts --strict-peer-deps --strict-ssl --timing --unicode --update-notifier --verbose
        --version --versions --workspaces --workspaces-update --ws --yes",
    ),
];

const NPM_EXEC: Options = &[(Script, "-c --call"), (Fetch(true), "-y --yes"), (Fetch(false), "--no --no-yes")];

const NPX: Options = &[(Package, "-p"), (Fetch(false), "--no-install"), (Value, "-n --node-arg --npm")];

static CONFIG_SET: Command = Command::new("set", Configure);
static CONFIG: Command = Command::new("config c", Choose(&[&CONFIG_SET]));

static NPM_COMMANDS: &[&Command] = &[
    &Command::new(
        "install i add in ins inst insta instal isnt isnta isntal isntall it install-test installTest install-t
        install-te install-tes",
        Install,
    ),
    &Command::new("exec x exe", Run).options(&[NPM_EXEC]).interspersed(),
    &Command::new("init create innit ini inn inni cr cre crea creat", Create).interspersed(),
    &Command::new("update up u upgrade udpate link ln", MayFetch),
    &CONFIG,
    &CONFIG_SET,
];

const PNPM: Options = &[
    (Index, "--registry"),
    (Tag, "--tag"),
    (Inert, "-h --help"),
    (Choice("always auto never"), "--color"),
    (Choice("true false"), "--frozen-lockfile --ignore-scripts --prod --shamefully-hoist --strict-peer-dependencies"),
    (Package, "--package"),
    (
        Value,
        "-C -F --allow-build --cache-dir --changed-files-ignore-pattern --child-concurrency --cpu --depth --dir
        --env-file --fetch-min-speed-ki-bps --fetch-retries --fetch-timeout --fetch-warn-timeout-ms --filter
        --filter-prod --global-bin-dir --global-dir --hoist-pattern --http-proxy --https-proxy --libc --lockfile-dir
        --loglevel --merge-git-branch-lockfiles-branch-pattern --modules-dir --network-concurrency --no-proxy
        --node-linker --npmrc-auth-file --os --package-import-method --pnpr-server --prefix --proxy
        --public-hoist-pattern --reporter --save-catalog-name --save-prefix --state-dir --store-dir --test-pattern
        --user-agent --userconfig --virtual-store-dir --workspace-concurrency --workspace-packages",
    ),
];

const PNPM_SHELL: Options = &[(ShellMode, "-c --shell-mode")];

/// A word that is no subcommand names a script or a program of the project.
static PROJECT_PROGRAM: Command = Command::new(OTHERWISE, Execute);

static PNPM_COMMANDS: [&Command; 11] = [
    &Command::new("add install i install-test it", Install),
    &Command::new("dlx", Run),
    &Command::new("create", Create),
    &Command::new("exec", Execute),
    &Command::new("update up upgrade", MayFetch),
    &Command::new("recursive multi m", Choose(&PNPM_COMMANDS)),
    &Command::new("with", Choose(&PNPM_COMMANDS)).skip(1),
    &Command::new("self-update", SelfUpdate),
    &CONFIG,
    &CONFIG_SET,
    &PROJECT_PROGRAM,
];

const YARN: Options = &[
    (Index, "--registry --npm-registry-server"),
    (Inert, "-h --help"),
    (Choice("true false"), "--emoji --prod --production --scripts-prepend-node-path"),
    (
        Value,
        "--cache-folder --cwd --global-folder --https-proxy --link-folder --mode --modules-folder --mutex
        --network-concurrency --network-timeout --otp --preferred-cache-folder --prefix --proxy --use-yarnrc",
    ),
];

const YARN_FOREACH: Options = &[(Value, "-j --jobs --exclude --from --include")];

const YARN_DLX: Options = &[(Package, "-p --package")];

static YARN_COMMANDS: [&Command; 14] = [
    &Command::new("add install i", Install),
    &Command::new("dlx", Run).options(&[YARN_DLX]),
    &Command::new("create", Create).options(&[YARN_DLX]),
    &Command::new("init", Create).options(&[&[(Value, "-n --name")]]),
    &Command::new("exec", Task),
    &Command::new("run", Execute).options(&[&[(Value, "--require")]]),
    &Command::new("set", Choose(&[&Command::new("version", SelfUpdate).toolchain()])),
    &Command::new("plugin", Choose(&[&Command::new("import", InstallUnknown)])),
    &Command::new("up upgrade", MayFetch).options(&[&[(Value, "-S --pattern --scope")]]),
    &Command::new("global", Choose(&YARN_COMMANDS)),
    &Command::new("workspace", Choose(&YARN_COMMANDS)).skip(1),
    &Command::new("workspaces", Choose(&[&Command::new("foreach", Choose(&YARN_COMMANDS)).options(&[YARN_FOREACH])])),
    &CONFIG,
    &PROJECT_PROGRAM,
];

const BUN: Options = &[
    (Index, "--registry"),
    (MinimumAge("seconds"), "--minimum-release-age"),
    (Inert, "-h --help"),
    (
        Value,
        "-F --backend --ca --cache-dir --cafile --concurrent-scripts --cpu --cwd --env-file --filter --libc --linker
        --minimum-release-age-excludes --network-concurrency --omit --os",
    ),
];

const CODE: Options = &[(Code, "-e --eval"), (ShellMode, "-p --print")];

const NODE: Options = &[(
    Value,
    "-C -r --conditions --disable-warning --dns-result-order --env-file --env-file-if-exists --experimental-default-type
    --experimental-loader --import --input-type --loader --max-http-header-size --require --title
    --unhandled-rejections --watch-path",
)];

const BUNX: Options = &[(Package, "-p --package"), (Fetch(false), "--no-install")];

static BUN_COMMANDS: &[&Command] = &[
    &Command::new("add a install i", Install),
    &Command::new("x", Run).options(&[BUNX]),
    &Command::new("create c", Create),
    &Command::new("exec", Evaluate),
    &Command::new("update", MayFetch),
    &Command::new("run", Interpret(JavaScript)),
    &Command::new(OTHERWISE, Interpret(JavaScript)),
];

const DENO: Options = &[
    (Inert, "-h --help"),
    (Protocol("jsr:"), "--jsr"),
    (MinimumAge("minutes"), "--minimum-dependency-age"),
    (
        Value,
        "-L -c -n --arch --cert --conditions --config --cpu-prof-dir --cpu-prof-interval --cpu-prof-name --ext --host
        --import-map --location --lock --log-level --name --os --port --preload --require --root --seed",
    ),
];

static DENO_COMMANDS: &[&Command] = &[
    &Command::new("add install i", Install).options(&[&[(Program, "-g --global"), (Source, "-e --entrypoint")]]),
    &Command::new("update", MayFetch),
    &Command::new("x", Run).options(&[&[(Package, "-p --package"), (Value, "--install-alias")]]),
    &Command::new("create", Create).interspersed(),
    &Command::new("init", Create).options(&[&[(Fetch(true), "--npm")]]).opt_in(),
    &Command::new("run serve", RunModule),
    &Command::new(OTHERWISE, RunModule),
];

const HELP: Options = &[(Inert, "-h --help")];

/// What follows `--` is for the project's package manager.
const EXPO: Options = &[(Switch, "--")];

// Both choose versions by rules of their own.
static EXPO_COMMANDS: &[&Command] = &[&Command::new("install add", MayFetch).options(&[EXPO, NPM])];
static VOLTA_COMMANDS: &[&Command] = &[
    &Command::new("install fetch pin", MayFetch).toolchain(),
    &Command::new("run", Execute).options(&[&[(Value, "--env --node --npm --pnpm --yarn")]]),
];

/// `--npm-registry` exists only as a variable.
const COREPACK: Options = &[(Index, "--npm-registry")];

static COREPACK_COMMANDS: &[&Command] = &[
    &Command::new("use install prepare", Install).toolchain(),
    &Command::new("pack", MayFetch).options(&[&[(Value, "-o --output")]]).toolchain(),
    &Command::new(OTHERWISE, Run).toolchain(),
];

const fn npm(command: Command) -> Tool {
    Tool { command, syntax: Syntax::Nopt, installer: Some(Installer::Npm), environment: &["npm-config-"] }
}

const fn other(installer: Installer, command: Command) -> Tool {
    let environment: &[&str] = match installer {
        Installer::Pnpm => &["npm-config-", "pnpm-config-"],
        Installer::Yarn => &["npm-config-", "yarn-"],
        Installer::Bun => &["npm-config-", "bun-config-"],
        _ => &["npm-config-"],
    };
    Tool { command, syntax: Syntax::Exact, installer: Some(installer), environment }
}

pub static TOOLS: &[Tool] = &[
    npm(Command::new("npm npm-cli.js", Choose(NPM_COMMANDS)).options(&[NPM])),
    npm(Command::new("npx npx-cli.js", Run).options(&[NPX, NPM_EXEC, NPM])),
    other(Installer::Pnpm, Command::new("pnpm pn", Choose(&PNPM_COMMANDS)).options(&[PNPM_SHELL, PNPM])),
    other(Installer::Pnpm, Command::new("pnpx pnx", Run).options(&[PNPM_SHELL, PNPM])),
    other(Installer::Yarn, Command::new("yarn yarnpkg", Choose(&YARN_COMMANDS)).options(&[YARN])),
    other(Installer::Bun, Command::new("bun", Choose(BUN_COMMANDS)).options(&[CODE, BUN])),
    other(Installer::Bun, Command::new("bunx", Run).options(&[BUNX, BUN])),
    other(Installer::Npm, Command::new("deno", Choose(DENO_COMMANDS)).options(&[DENO])),
    other(Installer::Npm, Command::new("expo", Choose(EXPO_COMMANDS))),
    other(Installer::Npm, Command::new("volta", Choose(VOLTA_COMMANDS)).options(&[HELP])),
    Tool {
        command: Command::new("corepack", Choose(COREPACK_COMMANDS)).options(&[COREPACK, HELP]),
        syntax: Syntax::Exact,
        installer: Some(Installer::Npm),
        environment: &["corepack-"],
    },
    Tool {
        command: Command::new("node nodejs tsx", Interpret(JavaScript)).options(&[CODE, NODE]),
        syntax: Syntax::Exact,
        installer: None,
        environment: &[],
    },
];
