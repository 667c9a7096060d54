//! Beacons: the signed, single-use invitations that an app puts in a tool's result.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ed25519_dalek::{Signature, VerifyingKey};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::issuer::Issuer;
use super::json::Object;
use super::names;

const MAX_BYTES: usize = 16 << 10;

/// Why a beacon connects nothing.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Rejection {
    #[error("it is not a Wakeshift beacon")]
    Malformed,
    #[error("its issuer, {0:?}, is not in the setting `issuers`")]
    Untrusted(String),
    #[error("its issuer has no such key")]
    UnknownKey,
    #[error("its signature is wrong")]
    Forged,
    #[error("it has expired")]
    Expired,
    #[error("it was made for another chat or call")]
    WrongChat,
    #[error("it was made for another tool")]
    WrongTool,
}

/// A beacon that names a trusted issuer, and is yet to be verified.
pub struct Beacon<'a> {
    /// Who it says it is from.
    pub issuer: Issuer,
    /// The key that it says it is signed with.
    pub key_id: String,
    signed: &'a str,
    signature: Signature,
    claims: Claims,
}

#[derive(Deserialize)]
struct Header {
    alg: String,
    typ: String,
    kid: String,
}

/// What a beacon says.
#[derive(Debug, Deserialize)]
pub struct Claims {
    iss: String,
    aud: String,
    exp: f64,
    /// What is redeemed, once.
    pub ticket: String,
    /// The app's id.
    pub app: String,
    /// Where to redeem it.
    pub redeem: String,
    thread: Option<String>,
    call: Option<String>,
    tool: Option<String>,
}

/// The tool call whose result held a beacon.
pub struct Call<'a> {
    /// The ids that the issuer may know this chat by.
    pub threads: &'a [&'a str],
    /// The call's id.
    pub id: &'a str,
    /// The MCP server.
    pub server: &'a str,
    /// Hermes's name for the tool.
    pub tool: &'a str,
}

/// An issuer's Ed25519 keys, in base64url, by id.
#[derive(Debug, Deserialize, Serialize)]
pub struct Keys(BTreeMap<String, String>);

impl Keys {
    /// Reads a JSON Web Key Set, and ignores keys of other kinds.
    pub fn parse(jwks: &str) -> Option<Self> {
        let keys: Vec<Object> = Object::parse(jwks)?.get("keys")?;
        let ed25519 = keys.iter().filter(|key| key.text("crv").as_deref() == Some("Ed25519"));
        Some(Self(ed25519.filter_map(|key| Some((key.text("kid")?, key.text("x")?))).collect()))
    }

    /// The key with that id.
    pub fn get(&self, id: &str) -> Option<VerifyingKey> {
        VerifyingKey::from_bytes(&URL_SAFE_NO_PAD.decode(self.0.get(id)?).ok()?.try_into().ok()?).ok()
    }
}

impl<'a> Beacon<'a> {
    /// Checks all that needs no key, so that no key is fetched from a server that is not trusted.
    pub fn parse(text: &'a str, trusted: &[Issuer]) -> Result<Self, Rejection> {
        let (signed, header, claims, signature) = decode(text).ok_or(Rejection::Malformed)?;
        let Some(issuer) = trusted.iter().find(|issuer| issuer.as_str() == claims.iss) else {
            return Err(Rejection::Untrusted(claims.iss));
        };
        let sound = header.alg == "EdDSA"
            && header.typ == "wakeshift-connector+jwt"
            && claims.aud == "wakeshift-connector"
            && !claims.ticket.is_empty()
            && !claims.app.is_empty()
            && issuer.serves(&claims.redeem);
        let beacon = Self { issuer: issuer.clone(), key_id: header.kid, signed, signature, claims };
        if sound { Ok(beacon) } else { Err(Rejection::Malformed) }
    }

    /// Its claims, if `key` signed them.
    pub fn verify(self, key: &VerifyingKey) -> Result<Claims, Rejection> {
        key.verify_strict(self.signed.as_bytes(), &self.signature).map(|()| self.claims).map_err(|_| Rejection::Forged)
    }
}

impl Claims {
    /// Whether it has expired at `now`, in seconds since 1970.
    pub fn expired_at(&self, now: i64) -> bool {
        now as f64 > self.exp
    }

    /// The issuer's id for the chat, once the chat has been connected.
    pub fn thread(&self) -> Option<&str> {
        given(&self.thread)
    }

    /// Checks that it was made for this call.
    pub fn fit(&self, call: &Call) -> Result<(), Rejection> {
        let same_chat = match self.thread() {
            Some(thread) => call.threads.contains(&thread),
            None => given(&self.call).is_none_or(|id| id == call.id),
        };
        if !same_chat {
            return Err(Rejection::WrongChat);
        }
        let same_tool = given(&self.tool).is_none_or(|tool| names::is_name_of(call.tool, call.server, tool));
        if same_tool { Ok(()) } else { Err(Rejection::WrongTool) }
    }
}

fn given(claim: &Option<String>) -> Option<&str> {
    claim.as_deref().filter(|text| !text.is_empty())
}

fn decode(text: &str) -> Option<(&str, Header, Claims, Signature)> {
    fn part<T: DeserializeOwned>(text: &str) -> Option<T> {
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(text).ok()?).ok()
    }
    let (signed, signature) = text.rsplit_once('.').filter(|_| text.len() <= MAX_BYTES)?;
    let (header, claims) = signed.split_once('.')?;
    let signature = Signature::from_slice(&URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
    Some((signed, part(header)?, part(claims)?, signature))
}

#[cfg(test)]
mod tests {
    use ed25519_dalek::{Signer, SigningKey};
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    const CALL: Call = Call { threads: &["s1"], id: "c1", server: "my-app", tool: "mcp__my_app__watch" };

    fn key() -> SigningKey {
        SigningKey::from_bytes(&[7; 32])
    }

    /// A good beacon, with `changes` to its header or claims.
    fn beacon(changes: Value) -> String {
        let mut header = json!({"alg": "EdDSA", "typ": "wakeshift-connector+jwt", "kid": "k"});
        let mut claims = json!({"iss": "https://hub.test", "aud": "wakeshift-connector", "exp": 100, "ticket": "t",
            "app": "a", "redeem": "https://hub.test/v1/connector/redeem", "thread": "", "tool": "watch"});
        for (name, value) in changes.as_object().unwrap() {
            (if header.get(name).is_some() { &mut header } else { &mut claims })[name] = value.clone();
        }
        let signed = [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        format!("{signed}.{}", URL_SAFE_NO_PAD.encode(key().sign(signed.as_bytes()).to_bytes()))
    }

    fn check(text: &str) -> Result<Claims, Rejection> {
        let trusted = [Issuer::parse("https://hub.test").unwrap()];
        let claims = Beacon::parse(text, &trusted)?.verify(&key().verifying_key())?;
        claims.fit(&CALL).map(|()| claims)
    }

    #[test]
    fn a_beacon_lasts_through_its_last_second() {
        let claims = check(&beacon(json!({}))).unwrap();
        assert!(!claims.expired_at(100) && claims.expired_at(101));
    }

    #[test]
    fn the_call_id_counts_only_without_a_thread() {
        assert!(check(&beacon(json!({"call": "c1"}))).is_ok());
        assert!(check(&beacon(json!({"thread": "s1", "call": "c2"}))).is_ok());
        assert_eq!(check(&beacon(json!({"call": "c2"}))).unwrap_err(), Rejection::WrongChat);
    }

    #[test]
    fn each_claim_is_checked() {
        for (changes, expected) in [
            (json!({"alg": "none"}), Rejection::Malformed),
            (json!({"typ": "JWT"}), Rejection::Malformed),
            (json!({"aud": "other"}), Rejection::Malformed),
            (json!({"exp": null}), Rejection::Malformed),
            (json!({"ticket": ""}), Rejection::Malformed),
            (json!({"app": ""}), Rejection::Malformed),
            (json!({"redeem": "https://hub.test@other.test/"}), Rejection::Malformed),
            (json!({"iss": "https://hub.test/"}), Rejection::Untrusted("https://hub.test/".into())),
            (json!({"thread": "s2"}), Rejection::WrongChat),
            (json!({"tool": "other"}), Rejection::WrongTool),
        ] {
            assert_eq!(check(&beacon(changes.clone())).unwrap_err(), expected, "{changes}");
        }
    }

    #[test]
    fn keys_of_other_kinds_or_sizes_are_ignored() {
        let x = URL_SAFE_NO_PAD.encode(key().verifying_key().as_bytes());
        let jwks = json!({"keys": [{"crv": "Ed25519", "kid": "good", "x": x}, {"crv": "X25519", "kid": "kind", "x": x},
            {"crv": "Ed25519", "kid": "size", "x": "AAAA"}]});
        let keys = Keys::parse(&jwks.to_string()).unwrap();
        assert_eq!(["good", "kind", "size"].map(|id| keys.get(id).is_some()), [true, false, false]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, ..crate::protocol::seeded() })]

        #[test]
        fn any_changed_character_spoils_it(place: prop::sample::Index, other in "[A-Za-z0-9_.-]") {
            let good = beacon(json!({}));
            let (mut changed, at) = (good.clone(), place.index(good.len()));
            changed.replace_range(at..=at, &other);
            prop_assert_eq!(check(&changed).is_ok(), changed == good);
        }
    }
}
