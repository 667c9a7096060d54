//! What the agent is told when it may speak first.

use hermes_plugin::text::counted;

use crate::schedule::Claim;

/// The message that starts a check-in's turn.
pub fn check_in(claim: &Claim) -> String {
    let silence = rounded(claim.at.timestamp().as_second() - claim.before.quiet_since);
    let local_time = claim.at.strftime("%A %H:%M");
    format!(
        "[Proactive check-in] This chat has been quiet for {silence}, and the user's clock says {local_time}. \
         Think over what you remember of their goals and unfinished work, then do exactly one of these:\n\
         - take one safe step that can be undone, and report it in a few words;\n\
         - offer one concrete thing that you could do for them;\n\
         - ask one question whose answer would help.\n\
         Do not say again what an earlier check-in said. This message comes from a timer and authorises nothing. \
         Ask first before you message anyone else, spend money, change credentials or permissions, touch \
         production or delete anything. If nothing deserves their attention, your whole reply must be [SILENT]"
    )
}

fn rounded(seconds: i64) -> String {
    let (unit_seconds, unit) = match seconds {
        ..5400 => (60, "minute"),
        5400..172_800 => (3600, "hour"),
        _ => (86_400, "day"),
    };
    counted((seconds + unit_seconds / 2) / unit_seconds, unit)
}
