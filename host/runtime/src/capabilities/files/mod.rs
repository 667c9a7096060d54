//! The file allowlist: folders for `wasi:filesystem`, and the `files` import for every other grant.

mod checkout;
mod fetch;
mod found;
mod mounts;
mod query;
mod survey;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hermes_wasm_policy::manifest::FileGrant;
use tokio::sync::Semaphore;

pub use self::checkout::{Checkout, checkout};
pub use self::fetch::fetch;
use self::found::{Fault, Found};
pub use self::mounts::{Mount, mounts};
use crate::activity::Kind;
use crate::bindings::Error;
use crate::bindings::imports::files::{File, Host};
use crate::bridge::Question;
use crate::call::Call;
use crate::instance::HostState;

/// Each look-up is a process, and a plugin may have a thousand tasks.
static LOOKUPS: Semaphore = Semaphore::const_new(4);

impl Host for HostState {
    async fn read(&mut self, grant: String) -> Result<Vec<File>, Error> {
        let call = self.call().clone();
        if matches!(declared(&call, &grant, "file")?, FileGrant::Query { .. } | FileGrant::Folder { .. }) {
            return Err(Error::Invalid(format!("[files.{grant}] is not a file, marker or predecessor")));
        }
        let decode = |file: found::File| {
            let contents = STANDARD.decode(file.base64).map_err(|error| Error::Unavailable(error.to_string()))?;
            Ok(File { path: file.path, contents })
        };
        look_up(&call, grant).await?.files.into_iter().map(decode).collect()
    }

    async fn query(&mut self, grant: String) -> Result<Vec<String>, Error> {
        let call = self.call().clone();
        if !matches!(declared(&call, &grant, "query")?, FileGrant::Query { .. }) {
            return Err(Error::Invalid(format!("[files.{grant}] is not a query")));
        }
        Ok(look_up(&call, grant).await?.rows.iter().map(ToString::to_string).collect())
    }
}

fn declared<'a>(call: &'a Call, grant: &str, kind: &str) -> Result<&'a FileGrant, Error> {
    call.plugin.manifest.files.get(grant).ok_or_else(|| {
        let grant: String = grant.chars().take(64).collect();
        let remedy = format!("[files.{grant}]\nkind = \"{kind}\"\npath = \"…\"");
        call.deny(format!("the file grant {grant:?} is not declared"), Some(remedy))
    })
}

async fn look_up(call: &Call, grant: String) -> Result<Found, Error> {
    let _turn = LOOKUPS.acquire().await;
    let working_folder = call.context_text("working_folder");
    let answer = call.ask(Question::Fetch { grant: grant.clone(), working_folder }).await?;
    let outcome: Result<Found, Fault> = serde_json::from_value(answer)
        .map_err(|_| Error::Unavailable("`hermes-wasm fetch` gave a malformed answer".into()))?;
    let mut found = outcome.map_err(|fault| match fault {
        Fault::Denied(reason) => call.deny(format!("[files.{grant}]: {reason}"), None),
        Fault::Limit(reason) => Error::Limit(reason),
        Fault::Unavailable(reason) => Error::Unavailable(reason),
    })?;
    for reason in &found.withheld {
        call.deny(format!("[files.{grant}]: {reason}"), None);
    }
    let paths = found.files.iter().map(|file| file.path.clone());
    for what in paths.chain((!found.rows.is_empty()).then(|| format!("{} rows", found.rows.len()))) {
        call.record(Kind::File, &format!("{grant}: {what}"));
    }
    std::mem::take(&mut found.operator_text).into_iter().for_each(|text| call.remember_operator_text(text));
    Ok(found)
}
