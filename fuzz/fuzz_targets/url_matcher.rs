//! The input's lines are a rule's URL, its route, a method and a request's URL. Whatever the rule allows stays within
//! what the audit shows of it. Nothing is sent: the allowlist only decides.

#![no_main]

use hermes_wasm_policy::config::Config;
use hermes_wasm_policy::data::tool_matches;
use hermes_wasm_policy::manifest::Manifest;
use hermes_wasm_policy::network::{self, Allowlist};
use serde_json::json;
use url::Url;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let [base, route, method, request] = text.splitn(4, '\n').collect::<Vec<_>>()[..] else { return };
    let rule = json!({"url": base, "allow": [route]});
    let manifest = json!({"format": 1, "name": "a", "version": "1", "description": "A test.", "network": [rule]});
    let manifest: Manifest = serde_json::from_value(manifest).unwrap();
    let (Ok(()), Ok(url)) = (network::validate(&manifest), Url::parse(request)) else { return };
    let allowlist = Allowlist::new(&manifest, &Config::default());
    if allowlist.check(method, &url).is_err() {
        return;
    }

    let [shown] = allowlist.destinations() else { panic!("allowed without a destination") };
    let base = Url::parse(&shown.url).unwrap();
    assert_eq!((url.scheme(), url.port_or_known_default()), (base.scheme(), base.port_or_known_default()));
    assert_eq!((url.username(), url.password()), ("", None));
    assert!(tool_matches(&[base.host_str().unwrap().to_owned()], url.host_str().unwrap()));
    let below = url.path().strip_prefix(base.path().trim_end_matches('/')).unwrap();
    assert!(tool_matches(&shown.allow, &format!("{method} {}", if below.is_empty() { "/" } else { below })));
    let decoded = url.path().to_lowercase().replace("%2e", ".").replace("%2f", "/").replace("%5c", "/");
    assert!(decoded.split('/').all(|segment| segment != ".."));
});
