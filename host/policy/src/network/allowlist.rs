//! The rules in effect, and the one decision on each request.

use serde::Serialize;
use serde_json::Value;
use url::Url;

use super::credential::{self, SecretHeader};
use super::dial::{DEFAULT_API_SERVER_PORT, Dial, NamedBy, named_class};
use super::pattern::{Base, METHODS, Route, check_form};
use crate::address::Class;
use crate::config::{Config, Origin};
use crate::manifest::{Manifest, NetworkRule, Source};
use crate::redact::Redactor;

/// The most characters of a path that a record or a remedy quotes.
const MAX_QUOTED_PATH: usize = 200;

/// A manifest's network rules, with the operator's values filled in.
pub struct Allowlist {
    rules: Vec<Rule>,
    destinations: Vec<Destination>,
    problems: Vec<String>,
    api_server_port: u16,
    bound: Redactor,
}

/// One rule, at one of its URLs.
struct Rule {
    index: usize,
    source: Source,
    base: Base,
    named_by: NamedBy,
    routes: Vec<Route>,
    credential: Result<Option<SecretHeader>, String>,
    /// The secrets that are bound to other rules.
    foreign: Redactor,
    entrusted: Redactor,
}

/// A rule in effect, as the audit shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Destination {
    /// Its index in the manifest's `network`. A list of URLs gives one destination for each.
    pub rule: usize,
    /// The base URL, without a trailing slash. Of one that comes from a secret, only the origin.
    pub url: String,
    /// `METHOD /path` below it.
    pub allow: Vec<String>,
    /// Whether the host starts with `*.`.
    pub wildcard: bool,
    /// Whether requests go unencrypted.
    pub plain_http: bool,
    /// Whether the host is `localhost` or an address that is not public.
    pub private: bool,
}

/// Leave to send one request.
pub struct Permit<'a> {
    /// How to connect.
    pub dial: Dial,
    /// The secret to add.
    pub credential: Option<&'a SecretHeader>,
    /// The method, origin and path, fit for a log.
    pub summary: String,
    /// The bound secrets that this origin is given, by any rule, and so could echo.
    pub entrusted: &'a Redactor,
    foreign: &'a Redactor,
}

/// Why a request may not be sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Denial {
    /// The request and the reason, fit for a log.
    pub detail: String,
    /// The manifest lines that would allow it, if any would.
    pub remedy: Option<String>,
}

impl Allowlist {
    /// Fills in the rules. One whose URL is unset or unusable allows nothing.
    pub fn new(manifest: &Manifest, config: &Config) -> Self {
        let api_server_port = config.api_server_port.unwrap_or(DEFAULT_API_SERVER_PORT);
        let (mut usable, mut problems) = (Vec::new(), Vec::new());
        for (index, declared) in manifest.network.iter().enumerate() {
            let (bases, named_by) = bases(declared, config);
            for base in bases {
                let base = base.map_err(str::to_owned).and_then(|base| {
                    let dial = Dial::new(base.url(), named_by, api_server_port);
                    dial.map(|_| base).map_err(|own| format!("is refused: {own}"))
                });
                match base {
                    Ok(base) => usable.push((index, base, named_by)),
                    Err(fault) => problems.push(format!("url = {} {fault}", as_toml(&declared.url))),
                }
            }
        }
        let bound_to = |chosen: &dyn Fn(usize) -> bool| {
            let rules = manifest.network.iter().enumerate().filter(|(index, _)| chosen(*index));
            let names = rules.flat_map(|(_, rule)| &rule.credential).flat_map(|credential| &credential.secrets);
            Redactor::new(names.filter_map(|name| credential::value(config, name)))
        };
        let to_rule = |(index, base, named_by): &(usize, Base, NamedBy)| {
            let declared = &manifest.network[*index];
            let neighbours = usable.iter().filter(|(_, other, _)| other.url().origin() == base.url().origin());
            let neighbours: Vec<usize> = neighbours.map(|(index, ..)| *index).collect();
            Rule {
                index: *index,
                source: declared.url.clone(),
                base: base.clone(),
                named_by: *named_by,
                routes: declared.allow.iter().filter_map(|text| Route::parse(text).ok()).collect(),
                credential: declared
                    .credential
                    .as_ref()
                    .map_or(Ok(None), |it| credential::header(it, manifest, config)),
                foreign: bound_to(&|other| other != *index),
                entrusted: bound_to(&|other| neighbours.contains(&other)),
            }
        };
        let rules: Vec<Rule> = usable.iter().map(to_rule).collect();
        let destinations = rules.iter().map(Rule::destination).collect();
        Self { rules, destinations, problems, api_server_port, bound: bound_to(&|_| true) }
    }

    /// The rules in effect. No request is allowed that none of them lists.
    pub fn destinations(&self) -> &[Destination] {
        &self.destinations
    }

    /// The URLs that are set but allow nothing, each with the reason.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }

    /// The bound secrets, which no response may carry to the guest.
    pub fn bound_secrets(&self) -> &Redactor {
        &self.bound
    }

    /// Decides on a request. `url` must be the very value that is then sent. The first rule that matches counts.
    pub fn check(&self, method: &str, url: &Url) -> Result<Permit<'_>, Denial> {
        let below = || self.rules.iter().filter_map(|rule| Some((rule, rule.base.path_below(url)?)));
        let origin = url.origin().ascii_serialization();
        let summary = self.bound.text(&format!("{method} {origin}{}", self.quote(url.path(), "…")));
        let deny = |reason: &str| Denial { detail: format!("{summary}: {reason}"), remedy: None };

        check_form(url).map_err(|fault| deny(&format!("the URL {fault}")))?;
        let matched = below().find(|(rule, path)| rule.routes.iter().any(|route| route.matches(method, path)));
        let named_by = matched.map_or(NamedBy::Author, |(rule, _)| rule.named_by);
        let dial = Dial::new(url, named_by, self.api_server_port).map_err(|own| deny(&own.to_string()))?;
        let Some((rule, _)) = matched else {
            let origin = Source::Literal(origin);
            let (source, path) = below().next().map_or((&origin, url.path()), |(rule, path)| (&rule.source, path));
            return Err(Denial { remedy: self.remedy(source, method, path), ..deny("no network rule allows it") });
        };
        let credential = rule.credential.as_ref().map_err(|reason| deny(reason))?.as_ref();
        Ok(Permit { dial, credential, summary, entrusted: &rule.entrusted, foreign: &rule.foreign })
    }

    fn remedy(&self, source: &Source, method: &str, path: &str) -> Option<String> {
        let route = Value::from(format!("{method} {}", self.quote(path, "*")));
        METHODS.contains(&method).then(|| format!("[[network]]\nurl = {}\nallow = [{route}]", as_toml(source)))
    }

    /// A path for the record, with `gap` in place of a secret URL's path and of what is too long.
    fn quote(&self, path: &str, gap: &str) -> String {
        let secret_rules = self.rules.iter().filter(|rule| matches!(rule.source, Source::Secret { .. }));
        let mut secret_paths = secret_rules.map(|rule| rule.base.path()).filter(|secret| !secret.is_empty());
        let below_secret = secret_paths.find_map(|secret| path.strip_prefix(secret));
        // Redacted before it is cut, since half a secret would not be found.
        let path = self.bound.text(&below_secret.map_or(path.into(), |below| format!("/{gap}{below}")));
        path.char_indices().nth(MAX_QUOTED_PATH).map_or(path.clone(), |(end, _)| format!("{}{gap}", &path[..end]))
    }
}

impl Permit<'_> {
    /// Refuses a part of the request that holds a secret which is bound to another rule. A guest is never given
    /// one, but may meet it in a message or a tool's result.
    pub fn scan(&self, guest_data: &[u8]) -> Result<(), Denial> {
        if self.foreign.finds(guest_data) {
            let detail = format!("{}: it holds a secret that is bound to another destination", self.summary);
            return Err(Denial { detail, remedy: None });
        }
        Ok(())
    }
}

impl Rule {
    fn destination(&self) -> Destination {
        let url = self.base.url();
        let path = if matches!(self.source, Source::Secret { .. }) { "" } else { self.base.path() };
        Destination {
            rule: self.index,
            url: format!("{}{path}", url.origin().ascii_serialization()),
            allow: self.routes.iter().map(Route::to_string).collect(),
            wildcard: self.base.is_wildcard(),
            plain_http: url.scheme() == "http",
            private: named_class(url).is_some_and(|class| class != Class::Public),
        }
    }
}

fn bases(rule: &NetworkRule, config: &Config) -> (Vec<Result<Base, &'static str>>, NamedBy) {
    match &rule.url {
        Source::Literal(text) => (vec![Base::literal(text)], NamedBy::Author),
        Source::Secret { secret } => {
            (credential::value(config, secret).map(Base::value).into_iter().collect(), NamedBy::Operator)
        }
        Source::Setting { setting } => {
            let values = match config.setting(setting) {
                Some(Value::Array(values)) => values.iter().collect(),
                value => Vec::from_iter(value),
            };
            let is_default = matches!(config.origin(setting), Some(Origin::Default) | None);
            let bases = values.into_iter().filter_map(Value::as_str).map(Base::value).collect();
            (bases, if is_default { NamedBy::Author } else { NamedBy::Operator })
        }
    }
}

/// A JSON string is a TOML string too.
fn as_toml(source: &Source) -> String {
    match source {
        Source::Literal(text) => Value::from(text.as_str()).to_string(),
        Source::Setting { setting } => format!("{{ setting = \"{setting}\" }}"),
        Source::Secret { secret } => format!("{{ secret = \"{secret}\" }}"),
    }
}
