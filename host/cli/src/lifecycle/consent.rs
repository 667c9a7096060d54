//! Writing consent, and clearing away what no consent needs.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result};
use hermes_wasm_runtime::home::{Approval, CONSENT_FORMAT, Consent, Home, create_private_dir};

use super::inventory::{children, file_name};
use crate::atomic::Draft;

const SHA256_DIGITS: usize = 64;

/// Lets exactly these components run under the name.
pub fn write(home: &Home, name: &str, approvals: Vec<Approval>) -> Result<()> {
    let folder = home.consents_folder();
    create_private_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let text = serde_json::to_vec_pretty(&Consent { format: CONSENT_FORMAT, approvals })?;
    Draft::write(&home.consent_file(name), &text)?.commit()
}

/// Narrows each consent to the component that is in place, and deletes the compiled code of all others.
pub fn settle(home: &Home) -> Result<()> {
    let mut needed = BTreeSet::new();
    for file in children(&home.consents_folder()) {
        let Some(name) = file_name(&file).strip_suffix(".json").map(str::to_owned) else { continue };
        // One that cannot be read is reported by the commands that need it, and is never overwritten.
        let Ok(Some(Consent { mut approvals, .. })) = home.consent(&name) else { continue };
        if let Some((_, package)) = (approvals.len() > 1).then(|| home.approved(&name).ok()).flatten() {
            approvals.retain(|approval| approval.sha256 == package.sha256);
            write(home, &name, approvals.clone())?;
        }
        needed.extend(approvals.into_iter().map(|approval| approval.sha256));
    }
    for file in children(&home.compiled_folder()) {
        if file_name(&file).get(..SHA256_DIGITS).is_some_and(|sha256| !needed.contains(sha256)) {
            let _ = fs::remove_file(file);
        }
    }
    Ok(())
}
