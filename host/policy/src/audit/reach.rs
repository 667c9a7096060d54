//! What a plugin reaches outside Hermes: hosts, secrets and files, with the operator's values filled in.

use serde::Serialize;
use url::{Host, Url};

use super::{Subject, join};
use crate::config::{Config, Origin};
use crate::manifest::{Credential, FileGrant, Manifest, Place, Source};
use crate::network::{Allowlist, Destination};

/// The variables that name a proxy for a scheme, in the order in which the sender reads them.
const PROXY_VARIABLES: [[&str; 2]; 3] =
    [["HTTPS_PROXY", "https_proxy"], ["HTTP_PROXY", "http_proxy"], ["ALL_PROXY", "all_proxy"]];

/// One network rule at one of its URLs. No request is sent that none of these lists.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NetworkEntry {
    /// The URL and its routes, as the allowlist itself reports them.
    #[serde(flatten)]
    pub destination: Destination,
    /// The rule's `url`, as the manifest has it.
    pub source: Source,
    /// Whether the operator chose the URL, rather than the author.
    pub chosen_by_operator: bool,
    /// The secret that the host adds.
    pub credential: Option<Credential>,
}

impl NetworkEntry {
    /// Its host, with the port unless that is the scheme's own.
    pub fn host(&self) -> &str {
        self.destination.url.split('/').nth(2).unwrap_or_default()
    }

    pub(super) fn is_loopback(&self) -> bool {
        Url::parse(&self.destination.url).is_ok_and(|url| match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        })
    }
}

/// The proxies that these variables name, as `ORIGIN (VARIABLE)`, without any password.
pub fn proxies(variable: impl Fn(&str) -> Option<String>) -> Vec<String> {
    let describe = |name: &str| {
        let text = variable(name).filter(|text| !text.trim().is_empty())?;
        let (scheme, rest) = text.trim().split_once("://").unwrap_or(("http", text.trim()));
        let host = rest.rsplit('@').next()?.trim_end_matches('/');
        Some(format!("{scheme}://{host} ({name})"))
    };
    PROXY_VARIABLES.iter().filter_map(|names| names.iter().copied().find_map(describe)).collect()
}

/// The rules in effect, and why any URL that is set is not among them.
pub(super) fn network(manifest: &Manifest, config: &Config) -> (Vec<NetworkEntry>, Vec<String>) {
    let allowlist = Allowlist::new(manifest, config);
    let entry = |destination: &Destination| {
        let rule = &manifest.network[destination.rule];
        let chosen_by_operator = match &rule.url {
            Source::Literal(_) => false,
            Source::Setting { setting } => config.origin(setting) != Some(Origin::Default),
            Source::Secret { .. } => true,
        };
        let (source, credential) = (rule.url.clone(), rule.credential.clone());
        NetworkEntry { destination: destination.clone(), source, chosen_by_operator, credential }
    };
    (allowlist.destinations().iter().map(entry).collect(), allowlist.problems().to_vec())
}

/// The setting or secret that a value comes from.
fn source_name(source: &Source) -> Option<String> {
    match source {
        Source::Literal(_) => None,
        Source::Setting { setting } => Some(format!("setting {setting}")),
        Source::Secret { secret } => Some(format!("secret {secret}")),
    }
}

impl Subject<'_> {
    fn entries(&self, rule: usize) -> impl Iterator<Item = &NetworkEntry> {
        self.network.iter().filter(move |entry| entry.destination.rule == rule)
    }

    /// A short name for a rule: its setting or secret, or else its host.
    pub(super) fn rule_name(&self, rule: usize) -> String {
        match &self.manifest.network[rule].url {
            Source::Literal(url) => self.entries(rule).next().map_or(url.as_str(), NetworkEntry::host).to_owned(),
            Source::Setting { setting: name } | Source::Secret { secret: name } => name.clone(),
        }
    }

    /// Where a rule's requests go, for a sentence.
    pub(super) fn hosts(&self, rule: usize) -> Vec<String> {
        let is_literal = matches!(self.manifest.network[rule].url, Source::Literal(_));
        let hosts: Vec<_> = self.entries(rule).map(|entry| entry.host().to_owned()).collect();
        match hosts.is_empty() {
            true if is_literal => vec![self.rule_name(rule)],
            true => vec![format!("your {}", self.rule_name(rule))],
            false => hosts,
        }
    }

    pub(super) fn network_facts(&self, proxies: &[String]) -> Vec<String> {
        let mut lines = Vec::new();
        for (index, rule) in self.manifest.network.iter().enumerate() {
            let url = |entry: &NetworkEntry| {
                let place = match (entry.is_loopback(), entry.destination.private) {
                    (true, _) => " on this machine",
                    (false, true) => " on a private network",
                    (false, false) => "",
                };
                format!("{}{place}", entry.destination.url)
            };
            let urls = self.entries(index).map(url).collect::<Vec<_>>().join(", ");
            let target = match source_name(&rule.url) {
                Some(name) if urls.is_empty() => format!("{name}, once it is set"),
                Some(name) => format!("{urls} ({name})"),
                None if urls.is_empty() => format!("{} (refused)", self.rule_name(index)),
                None => urls,
            };
            let routes = if rule.allow.is_empty() { "no requests".to_owned() } else { rule.allow.join(", ") };
            lines.push(format!("{target}: {routes}"));
        }
        if !proxies.is_empty() {
            lines.push(format!("requests to public hosts may pass through your proxy {}", join(proxies, "or")));
        }
        lines
    }

    pub(super) fn secret_facts(&self) -> Vec<String> {
        let secrets = &self.manifest.secrets;
        let label = |name: &String| {
            if secrets.get(name).is_some_and(|secret| secret.optional) {
                format!("{name} (optional)")
            } else {
                name.clone()
            }
        };
        let read: Vec<_> = secrets.iter().filter(|(_, secret)| secret.read).map(|(name, _)| label(name)).collect();
        let mut lines = Vec::from_iter((!read.is_empty()).then(|| format!("reads {}", join(read, "and"))));
        for (index, rule) in self.manifest.network.iter().enumerate() {
            let Some(credential) = &rule.credential else { continue };
            lines.push(format!(
                "uses {} without seeing it: sent only to {}, {}",
                join(credential.secrets.iter().map(label), "or"),
                join(self.hosts(index), "and"),
                credential.place.phrase(),
            ));
        }
        lines
    }

    /// A grant's path as the operator or the author wrote it.
    pub(super) fn path(&self, source: &Source) -> String {
        match source {
            Source::Setting { setting } => match self.config.strings(setting).first() {
                Some(path) => format!("{path} (setting {setting})"),
                None => format!("that you set as {setting}"),
            },
            Source::Literal(path) | Source::Secret { secret: path } => path.clone(),
        }
    }

    pub(super) fn file_facts(&self) -> Vec<String> {
        let manifest = self.manifest;
        let line = |grant: &FileGrant| {
            let verb =
                if matches!(grant, FileGrant::Folder { writable: true, .. }) { "reads and writes" } else { "reads" };
            format!("{verb} {}", grant.phrase(|source| self.path(source)))
        };
        let mut lines: Vec<_> = manifest.files.values().map(line).collect();
        if manifest.reads_settings_file() {
            let settings = manifest.settings.values().filter_map(|setting| setting.file_key.clone());
            let secrets = manifest
                .secrets
                .iter()
                .filter_map(|(name, secret)| Some(format!("{} (as {name})", secret.file_key.as_ref()?)));
            lines.push(format!(
                "takes {} from $HERMES_HOME/{}.json",
                join(settings.chain(secrets), "and"),
                manifest.name
            ));
        }
        lines
    }
}

impl Place {
    /// Where a secret goes, to end a sentence.
    pub(crate) fn phrase(&self) -> String {
        match self {
            Self::Header { name, prefix } => format!("as \"{name}: {prefix}…\""),
            Self::Basic { user } => format!("as the password of {user:?}"),
        }
    }
}

impl FileGrant {
    /// What it reaches, as the object of "reads".
    pub(crate) fn phrase(&self, path_of: impl Fn(&Source) -> String) -> String {
        match self {
            Self::Folder { path, .. } => format!("the folder {}", path_of(path)),
            Self::File { path, .. } => format!("the file {}", path_of(path)),
            Self::Marker { name, .. } => {
                format!("files named {name}, with their paths, in and above the working folder")
            }
            Self::Query { path, sql, .. } => format!("the database {} by one query: {}", path_of(path), sql.trim()),
            Self::Predecessor { .. } => "what a Python plugin of the same name stored".to_owned(),
        }
    }
}
