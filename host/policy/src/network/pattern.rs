//! The two halves of a network rule: a base URL, and the `METHOD /path` routes below it.

use std::fmt;

use percent_encoding::percent_decode;
use url::Url;
use wildmatch::WildMatch;

/// `CONNECT` would open a tunnel, and `TRACE` would echo a bound secret.
pub(super) const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

/// How often a server, or the proxies before it, may be expected to decode a path.
const DECODINGS: usize = 3;

/// A rule's base URL.
#[derive(Clone, Debug)]
pub(super) struct Base(Url);

impl Base {
    /// Parses a URL that the author wrote into a rule, whose host may start with `*.`.
    pub fn literal(text: &str) -> Result<Self, &'static str> {
        let base = Self::parse(text)?;
        if base.0.query().is_some() || base.0.fragment().is_some() {
            return Err("has a query or a fragment");
        }
        if base.path().contains('*') {
            return Err("has `*` in its path, which belongs in `allow`");
        }
        match base.host().strip_prefix("*.") {
            Some(parent) if parent.split('.').filter(|label| !label.is_empty()).count() < 2 => {
                Err("has a wildcard over a whole top-level domain")
            }
            parent if parent.unwrap_or(base.host()).contains('*') => Err("may have `*` only as its host's first label"),
            _ => Ok(base),
        }
    }

    /// Parses the value of a setting or a secret, which names exactly one host.
    pub fn value(text: &str) -> Result<Self, &'static str> {
        let base = Self::parse(text)?;
        if base.host().contains('*') { Err("has `*` in its host") } else { Ok(base) }
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        let url = Url::parse(text).map_err(|_| "is not a URL such as https://example.com")?;
        check_form(&url)?;
        Ok(Self(url))
    }

    fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    pub fn url(&self) -> &Url {
        &self.0
    }

    pub fn is_wildcard(&self) -> bool {
        self.host().starts_with("*.")
    }

    /// Its path, without a trailing slash.
    pub fn path(&self) -> &str {
        self.0.path().trim_end_matches('/')
    }

    /// The part of `url`'s path below this base, if it is below it. The base itself is `/`.
    pub fn path_below<'a>(&self, url: &'a Url) -> Option<&'a str> {
        let host = url.host_str()?;
        let same_host = match self.host().strip_prefix('*') {
            Some(dot_parent) => host.strip_suffix(dot_parent).is_some_and(|labels| !labels.is_empty()),
            None => host == self.host(),
        };
        if !same_host || url.scheme() != self.0.scheme() || url.port() != self.0.port() {
            return None;
        }
        match url.path().strip_prefix(self.path())? {
            "" => Some("/"),
            below => below.starts_with('/').then_some(below),
        }
    }
}

/// One entry of a rule's `allow`.
#[derive(Clone, Debug)]
pub(super) struct Route {
    method: &'static str,
    path: WildMatch,
}

impl Route {
    pub fn parse(text: &str) -> Result<Self, String> {
        let Some((method, path)) = text.split_once(' ').filter(|(_, path)| path.starts_with('/')) else {
            return Err("is not a method and a path, such as \"GET /v1/*\"".into());
        };
        let Some(method) = METHODS.into_iter().find(|known| *known == method) else {
            return Err(format!("has an unknown method; use one of {}", METHODS.join(", ")));
        };
        if path.contains(['?', '#']) {
            return Err("has a query or a fragment, but only the path is matched".into());
        }
        let sent = Url::parse(&format!("http://host{path}")).map_err(|error| error.to_string())?;
        check_form(&sent)?;
        if sent.path() != path {
            return Err(format!("would never match, since that path is sent as {}", sent.path()));
        }
        Ok(Self { method, path: WildMatch::new(path) })
    }

    pub fn matches(&self, method: &str, path: &str) -> bool {
        self.method == method && self.path.matches(path)
    }
}

impl fmt::Display for Route {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.method, self.path)
    }
}

/// Refuses URLs that a server might read otherwise than the allowlist does.
pub(super) fn check_form(url: &Url) -> Result<(), &'static str> {
    if !matches!(url.scheme(), "http" | "https") {
        Err("is neither http nor https")
    } else if !url.username().is_empty() || url.password().is_some() {
        Err("has a user name or password")
    } else if hides_parent_segment(url.path()) {
        Err("has a disguised `..` in its path")
    } else {
        Ok(())
    }
}

/// Parsing has resolved every plain `..`. Servers find others: behind `%2f`, `%5c` or a second encoding, or before
/// a `;`. An encoded slash alone is fine, as in npm's `@scope%2fname`.
fn hides_parent_segment(path: &str) -> bool {
    let mut decoded = path.as_bytes().to_vec();
    for _ in 0..DECODINGS {
        decoded = percent_decode(&decoded).collect();
    }
    decoded.split(|byte| b"/\\".contains(byte)).any(|segment| {
        segment.split(|byte| b";?#\0".contains(byte)).next().is_some_and(|name| name.trim_ascii() == b"..")
    })
}
