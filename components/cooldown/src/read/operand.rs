//! Tells a registry package from a path, URL or repository, by each installer's rules.

use super::Arg;
use crate::package::{Ecosystem, Installer, normalise};

const MAX_OPERAND_BYTES: usize = 1024;
const NPM_ARCHIVES: [&str; 3] = [".tgz", ".tar.gz", ".tar"];
const MODULES: [&str; 7] = [".ts", ".tsx", ".mts", ".js", ".jsx", ".mjs", ".cjs"];
/// Programs that come in a package of another name.
const PROVIDERS: [(&str, &str); 3] = [("npx", "npm"), ("pnpx", "pnpm"), ("yarnpkg", "yarn")];
/// Scoped packages whose program is an installer.
const SCOPED: [(&str, &str); 3] = [("@expo/cli", "expo"), ("@pnpm/exe", "pnpm"), ("@yarnpkg/cli-dist", "yarn")];
const PYTHON_ARCHIVES: [&str; 13] = [
    ".whl",
    ".zip",
    ".tar",
    ".tgz",
    ".tbz",
    ".txz",
    ".tlz",
    ".tar.gz",
    ".tar.bz2",
    ".tar.xz",
    ".tar.lz",
    ".tar.lzma",
    ".tar.zst",
];

/// The name and constraint in an operand, if it asks a registry for a package.
pub fn parse(operand: &str, installer: Installer, at_version: bool) -> Option<(String, String)> {
    let operand = Some(operand.trim()).filter(|operand| operand.len() <= MAX_OPERAND_BYTES)?;
    match installer.ecosystem() {
        Ecosystem::Npm => npm(operand).map(|(name, spec)| (name.to_owned(), spec.to_owned())),
        Ecosystem::Pypi => python(operand, installer == Installer::Poetry, at_version),
    }
}

fn has_suffix(text: &str, suffixes: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    suffixes.iter().any(|suffix| text.ends_with(suffix))
}

/// Splits `name@spec`, where the name may itself start with `@`.
pub fn split_at_sign(operand: &str) -> (&str, &str) {
    match operand.match_indices('@').find(|(position, _)| *position > 0) {
        Some((position, _)) => (&operand[..position], &operand[position + 1..]),
        None => (operand, ""),
    }
}

fn npm(operand: &str) -> Option<(&str, &str)> {
    let (alias, spec) = split_at_sign(operand);
    let real = operand.strip_prefix("npm:").or_else(|| spec.strip_prefix("npm:"));
    let (name, spec) = match real {
        // Yarn's `name@npm:^1.0` only names the protocol.
        Some(range) if is_range(range) => (alias, range),
        Some(real) => split_at_sign(real),
        None => (alias, spec),
    };
    let is_part = |part: &str| {
        !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~!'()".contains(&byte))
    };
    let is_name = match name.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, name)| is_part(scope) && is_part(name)),
        None => is_part(name) && !name.starts_with(['.', '_', '~', '-']) && !has_suffix(name, &NPM_ARCHIVES),
    };
    let is_elsewhere = spec.contains([':', '/', '\\', '#']) || spec.starts_with('.') || has_suffix(spec, &NPM_ARCHIVES);
    (is_name && !is_elsewhere).then_some((name, spec.trim()))
}

fn is_range(text: &str) -> bool {
    text.starts_with(['^', '~', '<', '>', '=', '*']) || text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// The program that a runner starts for this operand.
pub fn program(operand: &str) -> Option<&str> {
    match split_at_sign(operand).0 {
        name if name.starts_with('@') => {
            SCOPED.iter().find(|(package, _)| *package == name).map(|(_, program)| *program)
        }
        name => name.split(['=', '<', '>', '~', '!', '[']).next(),
    }
}

/// Whether the operand is a JavaScript or TypeScript file.
pub fn is_module(operand: &str) -> bool {
    !operand.starts_with("npm:") && has_suffix(operand, &MODULES)
}

/// What a version manager fetches for an operand. Node itself is no package.
pub fn toolchain(operand: &Arg) -> Option<Arg> {
    let (name, spec) = split_at_sign(&operand.text);
    let name = PROVIDERS.iter().find(|(program, _)| *program == name).map_or(name, |(_, package)| package);
    // A hash may follow the version.
    let version = spec.split('+').next().unwrap_or(spec);
    let major = version.trim_start_matches(['^', '~', '=', 'v']).split('.').next();
    match name {
        "node" => None,
        // Later releases are not in the package `yarn`.
        "yarn" if !matches!(major, Some("0" | "1")) => Some(Arg::unknown(&operand.text)),
        _ if spec.is_empty() || !operand.known || npm(&operand.text).is_none() => Some(operand.clone()),
        _ => Some(Arg::known(format!("{name}@{version}"))),
    }
}

/// The operand that `create X` stands for.
pub fn initializer(operand: &str, installer: Installer) -> Option<String> {
    let operand = operand.strip_prefix("npm:").unwrap_or(operand);
    let (name, spec) = split_at_sign(operand);
    if name.starts_with('@') && !name.contains('/') {
        return Some(format!("{name}/create@{spec}"));
    }
    npm(operand)?;
    let (scope, name) = name.split_at(name.find('/').map_or(0, |slash| slash + 1));
    let prefix = if installer == Installer::Pnpm && name.starts_with("create-") { "" } else { "create-" };
    Some(format!("{scope}{prefix}{name}@{spec}"))
}

fn python(operand: &str, poetry: bool, at_version: bool) -> Option<(String, String)> {
    let requirement = operand.split(';').next()?.trim_end();
    let length = requirement.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count();
    let (name, rest) = requirement.split_at(length);
    let is_edge = |c: char| c.is_ascii_alphanumeric();
    if !name.starts_with(is_edge) || !name.ends_with(is_edge) || has_suffix(name, &PYTHON_ARCHIVES) {
        return None;
    }
    let rest = match rest.trim_start().strip_prefix('[') {
        Some(extras) => extras.split_once(']')?.1,
        None => rest,
    };
    let spec = rest.trim();
    let spec = spec.strip_prefix('(').and_then(|spec| spec.strip_suffix(')')).map_or(spec, str::trim);
    let is_operator = ["==", "!=", "~=", "<", ">"].iter().any(|operator| spec.starts_with(operator));
    let spec = match spec.strip_prefix('@').map(str::trim_start) {
        _ if spec.is_empty() || is_operator => spec,
        Some(version) if poetry || at_version => {
            let is_version =
                version.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit() || "^~<>=!*".contains(c));
            Some(version).filter(|_| is_version || version == "latest")?
        }
        None if poetry && rest.starts_with(['=', ':', ' ', '^', '~']) => spec.trim_start_matches(['=', ':']),
        _ => return None,
    };
    let is_elsewhere = spec.contains(['/', '\\', ':', '@']) || has_suffix(spec, &PYTHON_ARCHIVES);
    (!is_elsewhere).then(|| (normalise(name), spec.to_owned()))
}

/// Splits the value of `--with` at the commas that are not inside extras or a constraint.
pub fn split_list(list: &str) -> Vec<&str> {
    let (mut items, mut start, mut in_extras) = (Vec::new(), 0, false);
    for (position, mark) in list.match_indices(['[', ']', ',']) {
        if mark != "," {
            in_extras = mark == "[";
        } else if !in_extras && !list[position + 1..].trim_start().starts_with(['<', '>', '=', '!', '~']) {
            items.push(&list[start..position]);
            start = position + 1;
        }
    }
    items.push(&list[start..]);
    items
}
