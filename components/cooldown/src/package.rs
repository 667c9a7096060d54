//! A package that a command asks for, and how its installer chooses a version.

use serde::{Deserialize, Serialize};

/// Where a package comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ecosystem {
    /// JavaScript packages.
    Npm,
    /// Python packages.
    Pypi,
}

impl Ecosystem {
    /// The name in JSON, approval keys and deps.dev's paths.
    pub fn id(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pypi => "pypi",
        }
    }

    /// The name in messages and OSV's queries.
    pub fn title(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pypi => "PyPI",
        }
    }

    /// `name` pinned to `version`, as an installer takes it.
    pub fn pin(self, name: &str, version: &str) -> String {
        match self {
            Self::Npm => format!("{name}@{version}"),
            Self::Pypi => format!("{name}=={version}"),
        }
    }
}

/// Whose rules read an operand and choose its version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Installer {
    /// npm and npx.
    Npm,
    /// pnpm.
    Pnpm,
    /// Yarn.
    Yarn,
    /// Bun.
    Bun,
    /// pip, and the tools that drive it or resolve as it does.
    Pip,
    /// uv.
    Uv,
    /// Poetry.
    Poetry,
}

impl Installer {
    /// Where it installs from.
    pub fn ecosystem(self) -> Ecosystem {
        match self {
            Self::Npm | Self::Pnpm | Self::Yarn | Self::Bun => Ecosystem::Npm,
            Self::Pip | Self::Uv | Self::Poetry => Ecosystem::Pypi,
        }
    }
}

/// The options of a command that change which version is chosen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Preferences {
    /// The npm tag to use in place of `latest`.
    pub tag: Option<String>,
    /// Whether pre-releases compete with final ones, where the command says.
    pub prereleases: Option<bool>,
    /// The lowest fitting version wins.
    pub lowest: bool,
    /// Releases after this date, or younger than this duration, are left out.
    pub before: Option<String>,
}

/// One package that a command would fetch.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Package {
    /// What fetches it.
    pub installer: Installer,
    /// As typed for npm; normalised for PyPI.
    pub name: String,
    /// The constraint as typed, without extras, marker or leading `@`.
    pub spec: String,
    /// The options that bear on its version.
    pub preferences: Preferences,
    /// The command names another index, so public data may describe another package.
    pub custom_index: bool,
    /// The command does not plainly install it here: it comes from a variable, an upgrade or another machine.
    pub indirect: bool,
}

impl Package {
    /// Where it comes from.
    pub fn ecosystem(&self) -> Ecosystem {
        self.installer.ecosystem()
    }

    /// The name and constraint, as an installer takes them.
    pub fn typed(&self) -> String {
        let joined = self.spec.is_empty()
            || (self.ecosystem() == Ecosystem::Pypi && self.spec.starts_with(['=', '<', '>', '!', '~']));
        format!("{}{}{}", self.name, if joined { "" } else { "@" }, self.spec)
    }
}

/// A Python project's name under PEP 503.
pub fn normalise(name: &str) -> String {
    name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-").to_ascii_lowercase()
}
