//! Finds each package's version and dates, from the smallest documents that settle them.
//!
//! 1. The index's own list of versions: npm's abbreviated document, or the Python project page.
//! 2. deps.dev, if that list lacks dates or the package.
//! 3. npm's full document, which can be tens of megabytes, if the release may be young or is missing.

use hermes_plugin::http::{self, Error, Pending, Response, encode};

use super::{INDEX_TIME, Lookup, failure, stream_json};
use crate::catalog::{Catalog, Status, deps_dev, npm, python};
use crate::evidence::{Evidence, Outcome};
use crate::package::{Ecosystem, Package};
use crate::resolve::Request;

const MAX_NPM_BYTES: usize = 128 << 20;
const MAX_PYTHON_BYTES: usize = 60 << 20;

type Started = Result<Pending, Error>;

/// One name, and what has been learned of it.
struct Subject<'p> {
    ecosystem: Ecosystem,
    name: &'p str,
    /// The command may ask for several versions of it.
    wanted: Vec<(&'p Package, Request<'p>)>,
    /// The index's catalog.
    catalog: Option<Catalog>,
    /// The index has no fuller document.
    exhausted: bool,
    /// deps.dev's catalog, where the index gave none.
    fallback: Option<Catalog>,
    failures: Vec<String>,
}

/// The response, or `None` if the service has no such package.
fn found(started: Started) -> Result<Option<Response>, Error> {
    let response = started?.wait()?;
    if matches!(response.status, 404 | 410) { Ok(None) } else { response.success().map(Some) }
}

impl Subject<'_> {
    fn read_index(&mut self, started: Started) {
        let catalog = found(started).and_then(|response| match (response, self.ecosystem) {
            (None, _) => Ok((Catalog::unknown(), true)),
            (Some(response), Ecosystem::Npm) => {
                let document: npm::Document = stream_json(response)?;
                let full = document.is_full();
                Ok((document.into(), full))
            }
            (Some(response), Ecosystem::Pypi) => {
                let is_html = response.header("content-type").is_some_and(|kind| kind.contains("html"));
                let page = if is_html { python::Page::from_html(&response.text()?) } else { stream_json(response)? };
                Ok((page.into_catalog(self.name), true))
            }
        });
        match catalog {
            Ok((catalog, full)) => (self.catalog, self.exhausted) = (Some(catalog), full),
            Err(error) => {
                self.exhausted = true;
                self.failures.push(failure(&format!("the {} index", self.ecosystem.title()), &error));
            }
        }
    }

    fn read_deps_dev(&mut self, started: Started) {
        let history = found(started).and_then(|response| {
            response.map_or_else(
                || Ok(Catalog::unknown()),
                |response| stream_json::<deps_dev::Document>(response).map(Catalog::from),
            )
        });
        match (history, &mut self.catalog) {
            (Ok(history), Some(catalog)) => catalog.complete_from(&history, self.ecosystem),
            (Ok(history), None) => self.fallback = Some(history),
            (Err(error), _) => self.failures.push(failure("deps.dev", &error)),
        }
    }
}

impl Lookup<'_> {
    /// The evidence on each package, in order, without advisories.
    pub(super) fn resolve(&self, packages: &[&Package]) -> Vec<Evidence> {
        let mut subjects: Vec<Subject> = Vec::new();
        for &package in packages {
            let Ok(request) = Request::new(package, self.now) else { continue };
            let (ecosystem, name) = (package.ecosystem(), package.name.as_str());
            match subjects.iter_mut().find(|subject| (subject.ecosystem, subject.name) == (ecosystem, name)) {
                Some(subject) => subject.wanted.push((package, request)),
                None => {
                    let (catalog, exhausted, fallback, failures) = Default::default();
                    subjects.push(Subject {
                        ecosystem,
                        name,
                        wanted: vec![(package, request)],
                        catalog,
                        exhausted,
                        fallback,
                        failures,
                    });
                }
            }
        }
        self.fetch(&mut subjects);
        let evidence = |package: &&Package| match Request::new(package, self.now) {
            Err(malformed) => Evidence::failed(None, vec![malformed.to_string()]),
            Ok(request) => (subjects.iter())
                .find(|subject| subject.wanted.iter().any(|(wanted, _)| wanted == package))
                .map(|subject| self.conclude(subject, package, &request))
                .unwrap_or_default(),
        };
        packages.iter().map(evidence).collect()
    }

    fn fetch(&self, subjects: &mut [Subject]) {
        let lists: Vec<_> = subjects.iter().map(|subject| self.ask_index(subject, false)).collect();
        // Most npm packages need deps.dev's dates, so that request does not wait for its turn.
        let early: Vec<_> = subjects
            .iter()
            .map(|subject| (subject.ecosystem == Ecosystem::Npm).then(|| self.ask_deps_dev(subject)))
            .collect();
        finish(subjects, lists, Subject::read_index);

        let histories = subjects.iter().zip(early).map(|(subject, early)| {
            let wanted = !self.all(subject, |evidence| evidence.is_dated(self.policy));
            wanted.then(|| early.unwrap_or_else(|| self.ask_deps_dev(subject)))
        });
        let histories = histories.collect();
        finish(subjects, histories, Subject::read_deps_dev);

        let documents = subjects.iter().map(|subject| {
            let needs_dates = subject.wanted.iter().any(|(_, request)| request.needs_dates());
            let wanted = !subject.exhausted
                && (needs_dates || !self.all(subject, |evidence| evidence.is_aged(self.policy, self.now)));
            wanted.then(|| self.ask_index(subject, true)).flatten()
        });
        let documents = documents.collect();
        finish(subjects, documents, Subject::read_index);
    }

    /// Whether the index's catalog so far passes `test` for all that is wanted of it.
    fn all(&self, subject: &Subject, test: impl Fn(&Evidence) -> bool) -> bool {
        subject.catalog.as_ref().is_some_and(|catalog| {
            subject
                .wanted
                .iter()
                .all(|(package, request)| test(&Evidence::new(package, request, catalog, self.policy, self.now)))
        })
    }

    fn ask_index(&self, subject: &Subject, full: bool) -> Option<Started> {
        let index = self.services.index(subject.ecosystem)?;
        let request = match subject.ecosystem {
            Ecosystem::Npm => {
                let name = encode(subject.name).replacen("%40", "@", 1).replacen("%2F", "%2f", 1);
                http::get(format!("{index}/{name}"))
                    .header("accept", if full { "application/json" } else { npm::ABBREVIATED })
            }
            Ecosystem::Pypi => {
                // People paste the URL that they give to pip, which has this already.
                let simple = if index.ends_with("/simple") || index.ends_with("/+simple") { "" } else { "/simple" };
                http::get(format!("{index}{simple}/{}/", encode(subject.name))).header("accept", python::ACCEPT)
            }
        };
        let limit = if subject.ecosystem == Ecosystem::Npm { MAX_NPM_BYTES } else { MAX_PYTHON_BYTES };
        Some(self.start(request.max_bytes(limit), INDEX_TIME))
    }

    fn ask_deps_dev(&self, subject: &Subject) -> Started {
        let url = format!(
            "{}/v3/systems/{}/packages/{}",
            self.services.deps_dev,
            subject.ecosystem.id(),
            encode(subject.name)
        );
        self.start(http::get(url), INDEX_TIME)
    }

    /// A failure counts only if the other services left a question open.
    fn conclude(&self, subject: &Subject, package: &Package, request: &Request) -> Evidence {
        let failures = subject.failures.clone();
        let Some(catalog) = subject.catalog.as_ref().or(subject.fallback.as_ref()) else {
            return Evidence::failed(request.pinned(), failures);
        };
        let mut evidence = Evidence::new(package, request, catalog, self.policy, self.now);
        let is_found = matches!(evidence.outcome, Outcome::Found { .. });
        evidence.from_deps_dev = subject.catalog.is_none();
        if evidence.from_deps_dev && !is_found && (!failures.is_empty() || catalog.status == Status::Listed) {
            // deps.dev lags and has no tags, so it cannot show that a version does not exist.
            let outcome = if failures.is_empty() { Outcome::NoSuchVersion } else { Outcome::Unresolved };
            return Evidence { outcome, from_deps_dev: true, ..Evidence::failed(request.pinned(), failures) };
        }
        let may_be_stale = evidence.from_deps_dev && request.pinned().is_none();
        if is_found && (may_be_stale || request.needs_dates() || !evidence.is_dated(self.policy)) {
            evidence.failures = failures;
        }
        evidence
    }
}

fn finish<'p>(subjects: &mut [Subject<'p>], started: Vec<Option<Started>>, read: fn(&mut Subject<'p>, Started)) {
    for (subject, started) in subjects.iter_mut().zip(started) {
        if let Some(started) = started {
            read(subject, started);
        }
    }
}
