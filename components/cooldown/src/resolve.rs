//! Chooses the release that an installer would, and the older ones that could stand in for it.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use nodejs_semver::Range;
use pep440_rs::{Operator, VersionSpecifier, VersionSpecifiers};

use crate::catalog::{Catalog, Release};
use crate::package::{Ecosystem, Installer, Package};

/// A version, in its ecosystem's order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    /// Semantic Versioning, as npm reads it.
    Npm(nodejs_semver::Version),
    /// PEP 440.
    Pypi(pep440_rs::Version),
}

impl Version {
    /// The version that `text` spells, if any.
    pub fn parse(ecosystem: Ecosystem, text: &str) -> Option<Self> {
        match ecosystem {
            Ecosystem::Npm => text.parse().ok().map(Self::Npm),
            Ecosystem::Pypi => text.parse().ok().map(Self::Pypi),
        }
    }

    /// For a pre-release, its line: npm's `beta` or `canary`. Python has only one.
    fn channel(&self) -> Option<String> {
        match self {
            Self::Npm(version) => {
                let first = version.pre_release().first()?.to_string();
                Some(first.chars().take_while(char::is_ascii_alphabetic).collect())
            }
            Self::Pypi(version) => version.any_prerelease().then(String::new),
        }
    }
}

/// Why no version can be chosen for a package.
#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    /// The constraint is in no form that we know.
    #[error("its version constraint is not understood")]
    Constraint,
    /// The same, for `--before` and the like.
    #[error("the command's date limit is not understood")]
    Date,
}

enum Constraint {
    Tag(String),
    Exact(nodejs_semver::Version),
    Range(Range),
    /// Any one of these; only Poetry allows several.
    Python(Vec<VersionSpecifiers>),
}

/// What a command accepts of one package.
pub struct Request<'a> {
    package: &'a Package,
    constraint: Constraint,
    cutoff: Option<Timestamp>,
}

type Candidate<'c> = (Version, &'c Release);

impl<'a> Request<'a> {
    /// Understands a package's constraint and options.
    pub fn new(package: &'a Package, now: Timestamp) -> Result<Self, Malformed> {
        let constraint = match package.ecosystem() {
            Ecosystem::Npm => Some(npm_constraint(package)),
            Ecosystem::Pypi => package
                .spec
                .split('|')
                .filter(|part| !part.is_empty())
                .map(python_specifiers)
                .collect::<Option<_>>()
                .map(Constraint::Python),
        };
        let before = package.preferences.before.as_deref().filter(|text| *text != "false");
        let cutoff = before.map(|text| cutoff(text, package.installer, now).ok_or(Malformed::Date)).transpose()?;
        Ok(Self { package, constraint: constraint.ok_or(Malformed::Constraint)?, cutoff })
    }

    /// The one version that it names, if it does.
    pub fn pinned(&self) -> Option<String> {
        match &self.constraint {
            Constraint::Exact(version) => Some(version.to_string()),
            Constraint::Python(alternatives) if alternatives.len() == 1 => (alternatives[0].iter())
                .find(|specifier| matches!(specifier.operator(), Operator::Equal | Operator::ExactEqual))
                .map(|specifier| specifier.version().to_string()),
            _ => None,
        }
    }

    /// Whether the choice depends on the releases' dates.
    pub fn needs_dates(&self) -> bool {
        self.cutoff.is_some()
    }

    /// Whether `version` is within the constraint. Any version may carry a tag.
    pub fn fits(&self, version: &Version) -> bool {
        match (&self.constraint, version) {
            (Constraint::Exact(exact), Version::Npm(version)) => exact == version,
            (Constraint::Range(range), Version::Npm(version)) => range.satisfies(version),
            (Constraint::Python(any), Version::Pypi(version)) => {
                any.is_empty() || any.iter().any(|all| all.iter().all(|specifier| admits(specifier, version)))
            }
            _ => true,
        }
    }

    fn candidates<'c>(&self, catalog: &'c Catalog) -> Vec<Candidate<'c>> {
        let in_time = |release: &&Release| {
            release.published.zip(self.cutoff).is_none_or(|(published, cutoff)| published <= cutoff)
        };
        let parse = |release: &'c Release| Some((Version::parse(self.package.ecosystem(), &release.version)?, release));
        catalog.releases.iter().filter(in_time).filter_map(parse).collect()
    }

    /// The release that the installer would choose.
    pub fn pick<'c>(&self, catalog: &'c Catalog) -> Option<&'c Release> {
        let candidates = self.candidates(catalog);
        let picked = match &self.constraint {
            Constraint::Python(alternatives) => self.pick_python(&candidates, alternatives),
            _ => self.pick_npm(&candidates, catalog),
        };
        picked.map(|(_, release)| *release)
    }

    fn pick_npm<'v, 'c>(&self, candidates: &'v [Candidate<'c>], catalog: &Catalog) -> Option<&'v Candidate<'c>> {
        let tagged = |tag: &str| Version::parse(Ecosystem::Npm, catalog.tags.get(tag)?);
        let find = |wanted: &Version| candidates.iter().find(|(version, _)| version == wanted);
        let avoided = |release: &Release| release.withdrawn && self.package.installer != Installer::Yarn;
        // The default tag wins if it fits, even over higher versions.
        let best = |fits: &dyn Fn(&Version) -> bool, is_any: bool| {
            let default =
                tagged(self.package.preferences.tag.as_deref().unwrap_or("latest")).and_then(|tag| find(&tag));
            let fitting = candidates.iter().filter(|(version, _)| fits(version));
            (default.filter(|(version, release)| (is_any || fits(version)) && !avoided(release)))
                .or_else(|| fitting.max_by_key(|(version, release)| (!avoided(release), version)))
        };
        let Constraint::Tag(tag) = &self.constraint else {
            // These ranges take the default tag even if it is a pre-release.
            let is_any = match self.package.installer {
                Installer::Yarn => false,
                Installer::Pnpm => matches!(&*self.package.spec, "*" | ">=0"),
                _ => matches!(&*self.package.spec, "" | "*"),
            };
            return best(&|version| self.fits(version), is_any);
        };
        match tagged(tag) {
            Some(target) => find(&target).or_else(|| {
                let earlier =
                    |version: &Version| version <= &target && [None, target.channel()].contains(&version.channel());
                best(&earlier, false).filter(|_| self.needs_dates())
            }),
            // deps.dev may name no default version.
            None => best(&|version| version.channel().is_none(), false).filter(|_| tag == "latest"),
        }
    }

    fn pick_python<'v, 'c>(
        &self,
        candidates: &'v [Candidate<'c>],
        alternatives: &[VersionSpecifiers],
    ) -> Option<&'v Candidate<'c>> {
        let preferences = &self.package.preferences;
        // pip lets pre-releases compete once a constraint names one. uv does not.
        let names_prerelease = self.package.installer != Installer::Uv
            && (alternatives.iter().flat_map(|all| all.iter()))
                .any(|specifier| *specifier.operator() != Operator::NotEqual && specifier.any_prerelease());
        let competes =
            |version: &Version| version.channel().is_none() || preferences.prereleases.unwrap_or(names_prerelease);
        let pinned = self.pinned().is_some();
        let fitting = candidates.iter().filter(|(version, release)| {
            self.fits(version)
                && (pinned || !release.withdrawn)
                && (competes(version) || preferences.prereleases.is_none())
        });
        // A pre-release that does not compete is still taken where nothing else fits.
        let rank = |(version, release): &Candidate| (!release.withdrawn, competes(version));
        fitting.max_by(|a, b| {
            rank(a).cmp(&rank(b)).then_with(|| if preferences.lowest { b.0.cmp(&a.0) } else { a.0.cmp(&b.0) })
        })
    }

    /// The releases below `picked` that fit the request and its channel and are not withdrawn, highest first.
    pub fn older<'c>(&self, catalog: &'c Catalog, picked: &Release) -> Vec<&'c Release> {
        let Some(picked) = Version::parse(self.package.ecosystem(), &picked.version) else { return Vec::new() };
        let is_tag = matches!(self.constraint, Constraint::Tag(_)) || self.package.preferences.tag.is_some();
        let mut older = self.candidates(catalog);
        older.retain(|(version, release)| {
            let in_channel = version.channel() == picked.channel() || (version.channel().is_none() && !is_tag);
            version < &picked
                && in_channel
                && !release.withdrawn
                && (self.package.spec.is_empty() || self.fits(version))
        });
        older.sort_by(|a, b| b.0.cmp(&a.0));
        older.into_iter().map(|(_, release)| release).collect()
    }
}

fn npm_constraint(package: &Package) -> Constraint {
    let spec = match &*package.spec {
        // These read a bare name as any version, and the others as a tag.
        "" if matches!(package.installer, Installer::Npm | Installer::Bun) => "*",
        "" => return Constraint::Tag(package.preferences.tag.clone().unwrap_or_else(|| "latest".into())),
        spec => spec,
    };
    let is_one_word = !spec.contains([' ', '|']);
    match (spec.trim_start_matches(['=', 'v']).parse(), spec.parse()) {
        (Ok(version), _) if is_one_word => Constraint::Exact(version),
        (_, Ok(range)) => Constraint::Range(range),
        _ => Constraint::Tag(spec.to_owned()),
    }
}

fn admits(specifier: &VersionSpecifier, version: &pep440_rs::Version) -> bool {
    match specifier.operator() {
        // `pep440_rs` leaves 2.0a1 out of `<2.0rc1`, which PEP 440 only asks of `<2.0`.
        Operator::LessThan if specifier.any_prerelease() => version < specifier.version(),
        _ => specifier.contains(version),
    }
}

/// PEP 440's specifiers, and the forms of Poetry and `uvx NAME@VERSION`: `^1.2`, `~1.2`, `1.2`, `1.*`, `latest`.
fn python_specifiers(text: &str) -> Option<VersionSpecifiers> {
    if let Ok(specifiers) = text.trim().trim_end_matches(',').parse() {
        return Some(specifiers);
    }
    let mut clauses = Vec::new();
    let mut operator = String::new();
    for word in text.split([',', ' ']).filter(|word| !matches!(*word, "" | "*" | "latest")) {
        let version = word.trim_start_matches(['^', '~', '=', '<', '>', '!']);
        operator.push_str(&word[..word.len() - version.len()]);
        if version.is_empty() {
            continue;
        }
        clauses.push(match &*std::mem::take(&mut operator) {
            "" | "=" => format!("=={version}"),
            shorthand @ ("^" | "~") => {
                let mut upper = version.parse::<pep440_rs::Version>().ok()?.release().to_vec();
                let fixed = if shorthand == "^" { upper.iter().take_while(|part| **part == 0).count() } else { 1 };
                upper.truncate(fixed + 1);
                *upper.last_mut()? = upper.last()?.checked_add(1)?;
                format!(">={version},<{}", pep440_rs::Version::new(upper))
            }
            operator => format!("{operator}{version}"),
        });
    }
    clauses.join(",").parse().ok()
}

/// The instant that a timestamp, a date or a duration before now stands for. Local times are taken as UTC.
fn cutoff(text: &str, installer: Installer, now: Timestamp) -> Option<Timestamp> {
    if let Ok(instant) = text.parse() {
        return Some(instant);
    }
    let time = match (text.parse::<Date>(), text.parse::<Span>()) {
        // uv includes the day itself.
        (Ok(date), _) if installer == Installer::Uv => date.tomorrow().ok()?.into(),
        (Ok(_), _) => text.parse().ok()?,
        (_, Ok(span)) => TimeZone::UTC.to_datetime(now).checked_sub(span).ok()?,
        _ => return None,
    };
    TimeZone::UTC.to_timestamp(time).ok()
}
