//! Reads a test file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hermes_wasm_runtime::capabilities::http::MockResponse;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::standalone::parse_line;

const MAX_BYTES: usize = 64 << 20;

pub struct Script {
    pub path: PathBuf,
    pub(super) operator: Operator,
    /// Each with its line.
    pub(super) steps: Vec<(usize, Step)>,
}

/// What the operator has chosen, for the whole file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Operator {
    #[serde(skip)]
    pub line: usize,
    pub settings: Map<String, Value>,
    pub secrets: BTreeMap<String, String>,
}

pub(super) enum Step {
    Mock(Mock),
    Call(Call),
}

#[derive(Clone)]
pub(super) struct Mock {
    /// A pattern for `METHOD URL`.
    pub request: String,
    /// What the request's `{"headers", "body"}` must fit.
    pub sent: Value,
    pub response: MockResponse,
}

pub(super) struct Call {
    /// As `run` takes it.
    pub line: Value,
    pub approve: bool,
    pub result: Option<Value>,
    pub error: Option<String>,
    pub denied: Option<String>,
    pub log: Option<String>,
}

impl Script {
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
        // A JSON string cannot span lines, so no part of one is taken for a comment.
        let is_comment = |line: &str| ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
        let lines = text.lines().flat_map(|line| line.split('\r'));
        let text = lines.map(|line| if is_comment(line) { "" } else { line }).collect::<Vec<_>>().join("\n");

        let mut script = Self { path: path.to_owned(), operator: Operator::default(), steps: Vec::new() };
        let place = |line| format!("{}:{line}", path.display());
        let mut values = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
        let (mut line, mut counted) = (1, 0);
        loop {
            let start = text.len() - text[values.byte_offset()..].trim_start().len();
            line += text[counted..start].matches('\n').count();
            counted = start;
            let Some(value) = values.next() else { break };
            let value = value.context("it is not JSON").with_context(|| place(line))?;
            script.add(line, value).with_context(|| place(line))?;
        }
        let has_call = script.steps.iter().any(|(_, step)| matches!(step, Step::Call(_)));
        ensure!(has_call, "{} has no call, so it tests nothing", path.display());
        Ok(script)
    }

    fn add(&mut self, line: usize, value: Value) -> Result<()> {
        let Value::Object(object) = value else { bail!("expected an object: {{…}}") };
        if object.contains_key("settings") || object.contains_key("secrets") {
            let is_first = self.steps.is_empty() && self.operator.line == 0;
            ensure!(is_first, "settings and secrets hold for the whole file, so they go together in its first object");
            self.operator = Operator { line, ..serde_json::from_value(object.into())? };
        } else if object.contains_key("http") {
            self.steps.push((line, Step::Mock(mock(object)?)));
        } else {
            self.steps.push((line, Step::Call(call(object)?)));
        }
        Ok(())
    }
}

fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_BYTES, "it is larger than a test file's limit of {} MiB", MAX_BYTES >> 20);
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    Ok(text.context("it is not UTF-8 text; save it as UTF-8")?.trim_start_matches('\u{feff}').to_owned())
}

fn take<T: DeserializeOwned>(object: &mut Map<String, Value>, key: &str) -> Result<Option<T>> {
    object.remove(key).map(serde_json::from_value).transpose().with_context(|| format!("{key:?}"))
}

fn mock(mut object: Map<String, Value>) -> Result<Mock> {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Sent {
        headers: BTreeMap<String, String>,
        body: Option<Value>,
    }

    let request: String = take(&mut object, "http")?.unwrap_or_default();
    let [method, url] = request.split_whitespace().collect::<Vec<_>>()[..] else {
        bail!(r#""http" must be a method and a URL, such as "GET https://example.com/*""#);
    };
    let status = take(&mut object, "status")?.unwrap_or(200);
    ensure!((200..600).contains(&status), r#""status" must be from 200 to 599"#);
    let mut headers: BTreeMap<String, String> = take(&mut object, "headers")?.unwrap_or_default();
    let body = match (take(&mut object, "body")?, object.remove("json")) {
        (Some(_), Some(_)) => bail!(r#"a mock has "body" or "json", and not both"#),
        (body, None) => body.unwrap_or_default(),
        (None, Some(json)) => {
            if !headers.keys().any(|name| name.eq_ignore_ascii_case("content-type")) {
                headers.insert("content-type".into(), "application/json".into());
            }
            json.to_string()
        }
    };
    let expected: Sent = take(&mut object, "sent")?.unwrap_or_default();
    let sent_headers = expected.headers.into_iter().map(|(name, value)| (name.to_lowercase(), value));
    let sent = [("headers", sent_headers.collect())].into_iter().chain(expected.body.map(|body| ("body", body)));
    if let Some(unknown) = object.keys().next() {
        bail!(r#"a mock has no key {unknown:?}. It can have "status", "headers", "body", "json" and "sent""#);
    }
    Ok(Mock {
        request: format!("{} {url}", method.to_uppercase()),
        sent: sent.collect(),
        response: MockResponse { status, headers: headers.into_iter().collect(), body },
    })
}

fn call(mut object: Map<String, Value>) -> Result<Call> {
    let call = Call {
        approve: take(&mut object, "approve")?.unwrap_or_default(),
        result: object.remove("result"),
        error: take(&mut object, "error")?,
        denied: take(&mut object, "denied")?,
        log: take(&mut object, "log")?,
        line: object.into(),
    };
    ensure!(call.result.is_none() || call.error.is_none(), r#"a call has a "result" or an "error", and not both"#);
    parse_line(call.line.clone()).map_err(|why| anyhow!(why))?;
    Ok(call)
}
