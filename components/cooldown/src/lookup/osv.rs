//! Asks OSV about all versions in one batch, and then for the records of those that have any.
//!
//! A batch gives only ids, and malware can be marked in a record's other fields.

use hermes_plugin::http::{self, Error, Pending};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Lookup, TOTAL_TIME, WAVE, failure, stream_json};
use crate::advisory::{Advisory, Record};
use crate::evidence::{Evidence, Outcome};
use crate::package::Package;

const MAX_BATCH: usize = 1000;
const MAX_BYTES: usize = 32 << 20;

#[derive(Serialize)]
struct Query {
    package: serde_json::Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    page_token: Option<String>,
}

#[derive(Deserialize)]
struct Page {
    #[serde(default)]
    vulns: Vec<Record>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct Batch {
    results: Vec<Page>,
}

/// What a query's answer is for.
#[derive(Clone, Copy)]
enum Purpose {
    Own,
    Nearby,
    Alternative,
}

struct Question {
    package: usize,
    purpose: Purpose,
    query: Query,
    advisories: Vec<Advisory>,
    /// There are records still to fetch.
    open: bool,
    error: Option<Error>,
}

impl Question {
    fn note(&mut self, records: &[Record]) {
        for advisory in records.iter().filter_map(Record::malware) {
            self.advisories.retain(|known| known.id != advisory.id);
            self.advisories.push(advisory);
            self.advisories.sort_by_key(|advisory| !advisory.confirmed);
            self.advisories.truncate(10);
        }
    }

    fn fail(&mut self, error: Error) {
        (self.open, self.error) = (false, Some(error));
    }
}

fn questions(position: usize, package: &Package, evidence: &Evidence) -> Vec<Question> {
    let has_nothing_to_install = matches!(evidence.outcome, Outcome::NoSuchVersion) && evidence.version.is_none();
    let own = (!has_nothing_to_install || evidence.from_deps_dev).then_some(match has_nothing_to_install {
        true => (Purpose::Nearby, None),
        false => (Purpose::Own, evidence.version.clone()),
    });
    let is_guess =
        evidence.from_deps_dev && !evidence.failures.is_empty() && matches!(evidence.outcome, Outcome::Found { .. });
    let alternatives = evidence.alternatives.iter().map(|older| (Purpose::Alternative, Some(older.version.clone())));
    let question = |(purpose, version)| {
        let package = json!({"name": package.name, "ecosystem": package.ecosystem().title()});
        let query = Query { package, version, page_token: None };
        Question { package: position, purpose, query, advisories: Vec::new(), open: false, error: None }
    };
    own.into_iter().chain(is_guess.then_some((Purpose::Nearby, None))).chain(alternatives).map(question).collect()
}

impl Lookup<'_> {
    /// Adds each package's advisories, and drops the alternatives that are not known to be clean.
    pub(super) fn add_advisories(&self, packages: &[&Package], evidence: &mut [Evidence]) {
        let mut asked: Vec<Question> = (0..packages.len())
            .flat_map(|position| questions(position, packages[position], &evidence[position]))
            .collect();
        self.batches(&mut asked);
        self.records(&mut asked);
        for question in asked {
            let evidence = &mut evidence[question.package];
            match question.purpose {
                Purpose::Own => {
                    evidence.advisories = question.advisories;
                    evidence.failures.extend(question.error.map(|error| failure("OSV", &error)));
                }
                Purpose::Nearby => evidence.advisories_nearby = question.advisories,
                Purpose::Alternative if question.advisories.is_empty() && question.error.is_none() => {}
                Purpose::Alternative => {
                    evidence.alternatives.retain(|older| Some(&older.version) != question.query.version.as_ref())
                }
            }
        }
    }

    fn post(&self, method: &str, body: &impl Serialize) -> Result<Pending, Error> {
        self.start(http::post(format!("{}/v1/{method}", self.services.osv)).json(body).max_bytes(MAX_BYTES), TOTAL_TIME)
    }

    fn batches(&self, questions: &mut [Question]) {
        let body =
            |batch: &[Question]| json!({"queries": batch.iter().map(|question| &question.query).collect::<Vec<_>>()});
        let started: Vec<_> = questions.chunks(MAX_BATCH).map(|batch| self.post("querybatch", &body(batch))).collect();
        for (batch, started) in questions.chunks_mut(MAX_BATCH).zip(started) {
            let pages = receive(started).and_then(|Batch { results }| match results.len() == batch.len() {
                true => Ok(results),
                false => Err(Error::Unexpected("it does not answer every query".into())),
            });
            for (position, question) in batch.iter_mut().enumerate() {
                match &pages {
                    Err(error) => question.fail(error.clone()),
                    Ok(pages) => {
                        let page = &pages[position];
                        question.note(&page.vulns);
                        question.open = !page.vulns.is_empty()
                            || page.next_page_token.as_ref().is_some_and(|token| !token.is_empty());
                    }
                }
            }
        }
    }

    /// Follows every open question to its last page. The deadline ends a server's endless pages.
    fn records(&self, questions: &mut [Question]) {
        loop {
            let open = questions.iter_mut().filter(|question| question.open).take(2 * WAVE);
            let started: Vec<_> = open.map(|question| (self.post("query", &question.query), question)).collect();
            if started.is_empty() {
                return;
            }
            for (started, question) in started {
                match receive::<Page>(started) {
                    Err(error) => question.fail(error),
                    Ok(page) => {
                        question.note(&page.vulns);
                        question.query.page_token = page.next_page_token.filter(|token| !token.is_empty());
                        question.open = question.query.page_token.is_some();
                    }
                }
            }
        }
    }
}

fn receive<T: serde::de::DeserializeOwned>(started: Result<Pending, Error>) -> Result<T, Error> {
    stream_json(started?.wait()?.success()?)
}
