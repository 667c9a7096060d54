//! Trusted servers, and the URLs that belong to them.

use std::fmt;
use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

/// A Wakeshift server's origin, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Issuer(String);

impl Issuer {
    /// Reads one entry of the `issuers` setting.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let origin = text.trim().trim_end_matches('/').to_ascii_lowercase();
        let (scheme, authority, rest) = split(&origin).ok_or("is not a URL")?;
        if authority.is_empty() || authority.contains('@') || !rest.is_empty() {
            return Err("is not a bare origin, such as https://example.com");
        }
        match scheme {
            "https" => Ok(Self(origin)),
            "http" if is_loopback(authority) => Ok(Self(origin)),
            _ => Err("must use HTTPS, unless it is on this machine"),
        }
    }

    /// Its origin, which a beacon's `iss` must equal.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `url` has this scheme, host and port.
    pub fn serves(&self, url: &str) -> bool {
        split(url).is_some_and(|(scheme, authority, _)| self.0.eq_ignore_ascii_case(&format!("{scheme}://{authority}")))
    }

    /// The token of a link, if the link is this server's.
    pub fn token_in(&self, link: &str) -> Option<String> {
        let (scheme, authority, rest) = split(link)?;
        let (own_scheme, own_authority, _) = split(&self.0)?;
        let scheme_fits = match scheme.to_ascii_lowercase().as_str() {
            "wss" | "https" => true,
            "ws" | "http" => own_scheme == "http",
            _ => false,
        };
        let (_, query) = rest.split('#').next()?.split_once('?')?;
        let token = query.split('&').find_map(|pair| pair.strip_prefix("link="))?;
        let token = percent_decode_str(token).decode_utf8().ok()?;
        let fits_a_header = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        (scheme_fits && authority.eq_ignore_ascii_case(own_authority) && fits_a_header).then(|| token.into())
    }

    /// The link for a bare token.
    pub fn link_for(&self, token: &str) -> String {
        let token = percent_encoding::utf8_percent_encode(token, percent_encoding::NON_ALPHANUMERIC);
        format!("{}/v1/stream?link={token}", self.0.replacen("http", "ws", 1))
    }
}

impl fmt::Display for Issuer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Scheme, authority and the rest, as written: the protocol compares text, so that an added `:443` differs.
fn split(url: &str) -> Option<(&str, &str, &str)> {
    let (scheme, rest) = url.split_once("://")?;
    let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    Some((scheme, authority, rest))
}

fn is_loopback(authority: &str) -> bool {
    let host = authority.rsplit_once(':').filter(|(_, port)| !port.contains(']')).map_or(authority, |(host, _)| host);
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn issuer() -> Issuer {
        Issuer::parse(" HTTPS://Hub.test/ ").unwrap()
    }

    #[test]
    fn issuers_are_bare_origins_with_plain_http_only_on_loopback() {
        assert_eq!(issuer().as_str(), "https://hub.test");
        for good in ["http://localhost:1", "http://127.0.0.2", "http://[::1]:80", "http://[::1]"] {
            assert!(Issuer::parse(good).is_ok(), "{good}");
        }
        for bad in ["http://hub.test", "http://localhost.hub.test", "https://hub.test/x", "https://u@hub.test", "hub"] {
            assert!(Issuer::parse(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_link_must_be_on_the_issuers_own_host_and_port() {
        assert_eq!(issuer().token_in("wss://HUB.test/v1/stream?x=1&link=a%2Bb").as_deref(), Some("a+b"));
        for start in ["ws://hub.test", "wss://hub.test:443", "wss://u@hub.test", "wss://hub.test.other.test"] {
            assert_eq!(issuer().token_in(&format!("{start}/v1/stream?link=a")), None, "{start}");
        }
        assert_eq!(issuer().token_in("wss://hub.test/?link=a%0D%0Ab"), None);
    }

    proptest! {
        #![proptest_config(crate::protocol::seeded())]

        #[test]
        fn a_token_survives_its_link(token in "[!-~]{1,40}") {
            prop_assert_eq!(issuer().token_in(&issuer().link_for(&token)), Some(token));
        }

        #[test]
        fn nothing_added_to_the_host_belongs_to_the_issuer(added in "[^/?#]+") {
            let url = format!("https://hub.test{added}/v1/stream?link=a");
            prop_assert!(!issuer().serves(&url) && issuer().token_in(&url).is_none());
        }
    }
}
