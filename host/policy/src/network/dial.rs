//! How far a request may go, given who named its host.

use std::net::IpAddr;

use url::{Host, Url};

use crate::address::{Class, Reach, classify};

/// Where Hermes's API server listens unless the operator moved it.
pub const DEFAULT_API_SERVER_PORT: u16 = 8642;

/// Who chose a URL's host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NamedBy {
    /// The operator, in a setting or a secret.
    Operator,
    /// The plugin's author, in a literal or a default that the operator consented to.
    Author,
}

/// How to connect for one URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dial {
    /// What its host may resolve to. A host that is an address is not resolved: it was named, and is dialled.
    pub reach: Reach,
    /// Whether the user's proxy may carry it.
    pub may_use_proxy: bool,
}

/// The URL may be that of Hermes's API server, through which a plugin could drive the agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("that is the port of Hermes's own API server, which no plugin may reach")]
pub struct OwnApiServer;

impl Dial {
    /// Decides for a URL whose host a rule names.
    pub fn new(url: &Url, named_by: NamedBy, api_server_port: u16) -> Result<Self, OwnApiServer> {
        let class = named_class(url);
        let is_api_port = url.port_or_known_default() == Some(api_server_port);
        let reach = match (class, named_by) {
            (Some(class), _) if is_api_port && class != Class::Public => return Err(OwnApiServer),
            (Some(Class::Loopback), _) => Reach::Loopback,
            (_, NamedBy::Operator) if !is_api_port => Reach::Private,
            _ => Reach::Public,
        };
        // A proxy has a loopback of its own, and would resolve a name on the API server's port unchecked.
        Ok(Self { reach, may_use_proxy: reach != Reach::Loopback && !is_api_port })
    }

    /// Decides for a URL that a server named, in a download's redirect. It must be public.
    pub fn public(url: &Url) -> Option<Self> {
        let is_public = named_class(url).is_none_or(|class| class == Class::Public);
        is_public.then_some(Self { reach: Reach::Public, may_use_proxy: true })
    }
}

/// The class of a host that is an address or `localhost`. Any other name has none until it is resolved.
pub(super) fn named_class(url: &Url) -> Option<Class> {
    match url.host()? {
        Host::Ipv4(address) => Some(classify(IpAddr::V4(address))),
        Host::Ipv6(address) => Some(classify(IpAddr::V6(address))),
        Host::Domain(name) => {
            (name.trim_end_matches('.').rsplit('.').next() == Some("localhost")).then_some(Class::Loopback)
        }
    }
}
