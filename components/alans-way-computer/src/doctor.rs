//! What the router's `--probe` means.

use hermes_plugin::computer::{Diagnosis, Probe};

/// Judges by the probe's last line, which names the machine that the router would use.
pub fn diagnose(probe: Result<Probe, String>) -> Diagnosis {
    let failed = |text| Diagnosis { text, healthy: false };
    let passed = |text| Diagnosis { text, healthy: true };
    let probe = match probe {
        Ok(probe) => probe,
        Err(cause) => return failed(format!("FAIL {cause}\nThe skill alans-way:workspace-setup sets the router up.")),
    };
    let line = probe.stdout.trim().lines().next_back().unwrap_or_default().trim();
    let host = line.split_once(": ").map_or("", |(host, _)| host);
    if line.starts_with("vps") {
        passed(format!("warn Your computer is out of reach, so this machine's own desktop answers ({line})"))
    } else if !host.is_empty() && host.bytes().all(|letter| letter.is_ascii_lowercase()) {
        passed(format!("ok   Your computer answers ({line})"))
    } else {
        let said = if probe.stderr.trim().is_empty() { line } else { probe.stderr.trim() };
        failed(format!("FAIL The router's probe named no machine, and ended with status {}: {said}", probe.exit_code))
    }
}
