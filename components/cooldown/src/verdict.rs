//! Judges each package by its evidence, and a command by its worst package.

use hermes_plugin::text::counted;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::advisory::Advisory;
use crate::evidence::{Dated, Evidence, Outcome};
use crate::limits::MAX_PACKAGES;
use crate::package::Package;
use crate::settings::Policy;
use crate::text::age;

/// What happens to a command, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It runs.
    #[default]
    Allow,
    /// The user decides.
    Ask,
    /// It does not run.
    Block,
}

/// The verdict on one package.
#[derive(Debug)]
pub struct Finding {
    /// What was asked for.
    pub package: Package,
    /// The version that would be installed, where that is known.
    pub version: Option<String>,
    /// What follows from it.
    pub verdict: Verdict,
    /// What is wrong, or could not be checked.
    pub reasons: Vec<String>,
    /// The ids of its malware advisories.
    pub advisories: Vec<String>,
    /// An older release that is past the wait and has no such advisory.
    pub suggestion: Option<Dated>,
    /// The versions are deps.dev's.
    pub from_deps_dev: bool,
}

impl Finding {
    fn new(package: Package) -> Self {
        let (reasons, advisories) = Default::default();
        Self {
            package,
            version: None,
            verdict: Verdict::Allow,
            reasons,
            advisories,
            suggestion: None,
            from_deps_dev: false,
        }
    }

    /// For a package that the operator has vouched for.
    pub fn allowed(package: Package) -> Self {
        let mut finding = Self::new(package);
        finding.add(Verdict::Allow, "is in the allow list, and was not looked up".into());
        finding
    }

    /// For a package past [`MAX_PACKAGES`].
    pub fn over_limit(package: Package) -> Self {
        let mut finding = Self::new(package);
        finding.add(Verdict::Ask, format!("was not looked up, since the command names over {MAX_PACKAGES} packages"));
        finding
    }

    /// Weighs what the services said.
    pub fn judge(package: Package, evidence: Evidence, policy: &Policy, now: Timestamp) -> Self {
        let mut finding =
            Self { version: evidence.version.clone(), from_deps_dev: evidence.from_deps_dev, ..Self::new(package) };
        finding.weigh_advisories(&evidence);
        // An indirect package is only a guess, so it takes a positive finding to hold the command.
        let doubt = if finding.package.indirect { Verdict::Allow } else { Verdict::Ask };
        if let Some(reason) = finding.absence(&evidence) {
            finding.add(doubt, reason);
        }
        finding.weigh_age(&evidence, policy, now);
        for failure in evidence.failures {
            finding.add(
                if policy.ask_on_failure { doubt } else { Verdict::Allow },
                format!("could not be checked: {failure}"),
            );
        }
        if finding.package.custom_index {
            finding
                .add(Verdict::Allow, "may come from the command's own index, where it could be another package".into());
        }
        finding
    }

    /// The package with the version that would be installed, or else as it was asked for.
    pub fn label(&self) -> String {
        match &self.version {
            Some(version) => self.package.ecosystem().pin(&self.package.name, version),
            None => self.package.typed(),
        }
    }

    fn add(&mut self, verdict: Verdict, reason: String) {
        self.verdict = self.verdict.max(verdict);
        self.reasons.push(reason);
    }

    fn weigh_advisories(&mut self, evidence: &Evidence) {
        let (advisories, nearby) = match evidence.advisories.as_slice() {
            [] => (evidence.advisories_nearby.as_slice(), true),
            own => (own, false),
        };
        let confirmed = advisories.iter().any(|advisory| advisory.confirmed);
        let (verdict, claim) = match (confirmed, &evidence.outcome) {
            _ if advisories.is_empty() => return,
            _ if nearby => (Verdict::Ask, "has had malware in other versions"),
            (false, _) => (Verdict::Ask, "may be malware"),
            (true, Outcome::Unresolved) if evidence.version.is_none() => {
                (Verdict::Block, "has had malware, and the version that would be installed is unknown")
            }
            (true, _) => (Verdict::Block, "is malware"),
        };
        let cited: Vec<&Advisory> =
            advisories.iter().filter(|advisory| advisory.confirmed == confirmed).take(3).collect();
        let cite = |advisory: &&Advisory| match &*advisory.summary {
            "" => advisory.id.clone(),
            summary => format!("{} \"{summary}\"", advisory.id),
        };
        self.add(verdict, format!("{claim} ({})", cited.iter().map(cite).collect::<Vec<_>>().join(", ")));
        self.advisories = cited.iter().map(|advisory| advisory.id.clone()).collect();
    }

    fn absence(&self, evidence: &Evidence) -> Option<String> {
        let index = self.package.ecosystem().title();
        Some(match evidence.outcome {
            Outcome::Found { .. } | Outcome::Unresolved => return None,
            _ if evidence.from_deps_dev => "is unknown to deps.dev, so it is misspelt, private or very new".into(),
            Outcome::UnknownName => format!("does not exist on {index}, so it is misspelt, invented or private"),
            Outcome::RemovedName => format!("was removed from {index}, as malware often is"),
            Outcome::Quarantined => format!("has been quarantined by {index} as possible malware"),
            Outcome::RemovedVersion(_) => {
                format!("is a release that was removed from {index}, as compromised ones are")
            }
            Outcome::NoSuchVersion if evidence.version.is_some() => format!("is not a published version on {index}"),
            Outcome::NoSuchVersion => format!("matches no installable version on {index}"),
        })
    }

    fn weigh_age(&mut self, evidence: &Evidence, policy: &Policy, now: Timestamp) {
        let Outcome::Found { release, published, created, scripts } = &evidence.outcome else { return };
        let wait = counted(policy.min_age.0, "day");
        let youth = match (release.changed, published) {
            _ if policy.min_age.is_over(release.changed, now) => None,
            (Some(changed), Some(published)) if policy.min_age.is_over(Some(*published), now) => {
                Some(format!("gained a new file {} ago (the wait is {wait})", age(changed, now)))
            }
            (Some(changed), _) => Some(format!("was published {} ago (the wait is {wait})", age(changed, now))),
            (None, _) => {
                evidence.failures.is_empty().then(|| "has no publication date yet, so it may be very new".into())
            }
        };
        let novelty = created.filter(|created| !policy.new_package.is_over(Some(*created), now));
        if youth.is_none() && novelty.is_none() {
            return;
        }
        if novelty.is_none() && evidence.advisories.is_empty() {
            self.suggestion = evidence.alternatives.first().cloned();
        }
        let novelty = novelty.map(|created| format!("is a new package, first published {} ago", age(created, now)));
        let scripts =
            (!scripts.is_empty()).then(|| format!("runs scripts when it is installed ({})", scripts.join(", ")));
        [youth, novelty, scripts].into_iter().flatten().for_each(|reason| self.add(Verdict::Ask, reason));
    }
}
