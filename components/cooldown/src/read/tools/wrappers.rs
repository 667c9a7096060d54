//! Shells, and the programs that run another command.

use crate::read::table::Action::*;
use crate::read::table::Role::*;
use crate::read::table::{Command, Options, Syntax, Tool};

const fn wrapper(command: Command) -> Tool {
    Tool { command, syntax: Syntax::Exact, installer: None, environment: &[] }
}

/// A program whose operands, after `skip` of its own, are a command.
const fn prefix(names: &'static str, skip: usize, options: &'static [Options]) -> Tool {
    wrapper(Command::new(names, Execute).skip(skip).options(options))
}

const SHELL: Options =
    &[(ShellMode, "-c --command"), (ScriptOnInput, "-s"), (Inert, "-n"), (Value, "-O -o --init-file --rcfile")];

const SUDO: Options = &[
    (Inert, "-e -l --edit --list"),
    (ScriptOnInput, "-i -s --login --shell"),
    (
        Value,
        "-C -D -R -T -U -a -c -g -p -r -t -u --auth-type --chdir --chroot --close-from --command-timeout --group --host
        --login-class --other-user --prompt --role --type --user",
    ),
];

const SU: Options = &[
    (Script, "-c --command --session-command"),
    (Value, "-G -g -s -u -w --group --shell --supp-group --user --whitelist-environment"),
];

const ENV: Options = &[(CommandStart, "-S --split-string"), (Value, "-C -P -a -u --argv0 --chdir --unset")];

const XARGS: Options = &[
    (Placeholder, "-I -J"),
    (Source, "-a --arg-file"),
    (Value, "-E -L -P -R -S -d -n -s --delimiter --max-args --max-chars --max-procs --process-slot-var"),
];

const UNSHARE: Options =
    &[(Value, "-G -R -S -w --map-group --map-user --propagation --root --setgid --setgroups --setuid --wd")];

const FLOCK: Options = &[(Script, "-c --command"), (Value, "-E -w --conflict-exit-code --timeout --wait")];

/// Options of the environment managers' `run` and `exec`.
const MANAGER: Options =
    &[(Value, "-e -n -p -r --cwd --environment --manifest-path --name --prefix --root-prefix --using")];

static MISE_COMMANDS: &[&Command] = &[
    &Command::new("exec x", Remote),
    &Command::new("use u install i", Delegate(&[("npm:", "npm install"), ("pipx:", "uv tool install")])),
];

static MCP: Command = Command::new("mcp", Choose(&[&Command::new("add", Remote)]));

pub static TOOLS: &[Tool] = &[
    wrapper(Command::new("sh bash zsh dash ksh ash mksh fish source .", Shell).options(&[SHELL])),
    wrapper(Command::new("eval", Evaluate)),
    wrapper(Command::new("trap", Trap)),
    wrapper(Command::new("watch", Evaluate).options(&[&[(Value, "-n -q --equexit --interval")]])),
    wrapper(Command::new("export declare typeset local readonly", Export)),
    wrapper(Command::new("xargs", Xargs).options(&[XARGS])),
    wrapper(Command::new("find", Find)),
    wrapper(Command::new("ssh docker podman nerdctl docker-compose kubectl oc lxc incus wsl", Remote)),
    wrapper(Command::new("tmux screen cmd powershell pwsh strace retry dotenv concurrently", Remote)),
    wrapper(Command::new("sshpass systemd-run nix nix-shell parallel pm2 aws-vault hyperfine sg nsenter", Remote)),
    wrapper(Command::new("doppler op infisical dotenvx devbox", Choose(&[&Command::new("run", Remote)]))),
    // An MCP server's command runs when it is first connected to.
    wrapper(Command::new("hermes claude codex gemini", Choose(&[&MCP]))),
    wrapper(Command::new("su", Login).options(&[SU]).interspersed()),
    wrapper(Command::new("runuser", Execute).options(&[SU]).interspersed()),
    wrapper(Command::new("script", Login).options(&[&[(Script, "-c --command")]]).interspersed()),
    prefix("sudo doas", 0, &[SUDO]),
    prefix("unshare", 0, &[UNSHARE]),
    prefix("pkexec", 0, &[&[(Value, "-u --user")]]),
    // A line of the Dockerfile that `docker build -` reads.
    prefix("RUN", 0, &[]),
    prefix("env cross-env", 0, &[ENV]),
    prefix("command", 0, &[&[(Inert, "-V -v")]]),
    prefix("exec", 0, &[&[(Value, "-a")]]),
    prefix("time", 0, &[&[(Value, "-f -o --format --output")]]),
    prefix("nice", 0, &[&[(Value, "-n --adjustment")]]),
    prefix("ionice", 0, &[&[(Value, "-c -n --class --classdata")]]),
    prefix("timeout gtimeout", 1, &[&[(Value, "-k -s --kill-after --signal")]]),
    prefix("stdbuf", 0, &[&[(Value, "-e -i -o --error --input --output")]]),
    prefix("caffeinate", 0, &[&[(Value, "-t -w")]]),
    prefix("proxychains", 0, &[&[(Value, "-f")]]),
    prefix("xvfb-run", 0, &[&[(Value, "-e -f -n -p -s -w --auth-file --error-file --server-args --server-num")]]),
    prefix("flock", 1, &[FLOCK]),
    prefix("taskset chrt chroot gosu su-exec", 1, &[]),
    prefix("nohup builtin setsid unbuffer busybox torsocks arch fakeroot chronic noglob winpty", 0, &[]),
    wrapper(
        Command::new("conda mamba micromamba pyenv nodenv asdf fnm", Choose(&[&Command::new("run exec", Execute)]))
            .options(&[MANAGER]),
    ),
    wrapper(
        Command::new("hatch", Choose(&[&Command::new("run", Task)])).options(&[&[(Value, "-e -p --env --project")]]),
    ),
    wrapper(Command::new("nvm n direnv", Choose(&[&Command::new("exec", Execute).skip(1)]))),
    wrapper(Command::new("mise", Choose(MISE_COMMANDS))),
];
