//! Which texts are wanted, and what they say.

use std::time::Duration;

use hermes_plugin::events::{HumanInput, RequestFailure, TurnEnd};

use crate::preview::{mask, preview};

const SESSION_SUFFIX_CHARS: usize = 8;
const ERRORED: &str = "❌ Hermes errored";

/// What a text is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// A turn finished.
    Paused,
    /// A turn ended in an error.
    Failed,
    /// The user stopped a turn.
    Interrupted,
    /// Hermes waits for the user.
    Question,
}

impl Occasion {
    /// Its name in `notify_on`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Paused => "paused",
            Self::Failed => "failed",
            Self::Interrupted => "interrupted",
            Self::Question => "question",
        }
    }
}

/// The operator's settings.
#[derive(Clone, Debug)]
pub struct Preferences {
    /// The names of the wanted occasions.
    pub notify_on: Vec<String>,
    /// Platforms that send nothing.
    pub skip_platforms: Vec<String>,
    /// How much of the conversation to quote.
    pub reply_chars: usize,
    /// The shortest turn whose end is worth a text.
    pub min_turn_seconds: f64,
}

impl Preferences {
    /// Whether to text about `occasion`. A turn of unknown length counts as long enough.
    pub fn wants(&self, occasion: Occasion, platform: &str, turn_length: Option<Duration>) -> bool {
        let holds = |list: &[String], name: &str| list.iter().any(|item| item.trim().eq_ignore_ascii_case(name));
        let too_short = turn_length.is_some_and(|length| length.as_secs_f64() < self.min_turn_seconds);
        holds(&self.notify_on, occasion.name())
            && !holds(&self.skip_platforms, platform)
            && (occasion == Occasion::Question || !too_short)
    }
}

/// A text, without the session that it comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    /// What it is about.
    pub occasion: Occasion,
    label: String,
    detail: String,
}

impl Notice {
    /// For a turn's end. `reply` is already a preview.
    pub fn of_turn_end(end: &TurnEnd, reply: &str) -> Self {
        let given = [&end.exit_reason, &end.reason].into_iter().flatten().find(|reason| !reason.is_empty());
        let reason = |fallback: &str| mask(given.map_or(fallback, String::as_str));
        let (occasion, label, detail) = if end.failed || !(end.completed || end.interrupted) {
            (Occasion::Failed, ERRORED, reason("turn failed"))
        } else if end.interrupted {
            (Occasion::Interrupted, "⏹ Hermes stopped", reason("interrupted"))
        } else {
            (Occasion::Paused, "⏸ Hermes paused", reply.into())
        };
        Self { occasion, label: label.into(), detail }
    }

    /// For a model request that Hermes will not try again. The provider's words may quote the conversation, so they
    /// are limited like it.
    pub fn of_failure(failure: &RequestFailure, reply_chars: usize) -> Option<Self> {
        if failure.retryable != Some(false) && !failure.last_attempt {
            return None;
        }
        let mut detail = mask(failure.reason.as_deref().unwrap_or("request failed"));
        if let Some(status) = failure.status_code {
            detail += &format!(" (HTTP {status})");
        }
        let words = preview(failure.message.as_deref().unwrap_or_default(), reply_chars);
        if !words.is_empty() {
            detail += &format!(": {words}");
        }
        Some(Self { occasion: Occasion::Failed, label: ERRORED.into(), detail })
    }

    /// For a wait on the user.
    pub fn of_question(input: &HumanInput, reply_chars: usize) -> Self {
        let label = match input.kind.as_str() {
            "clarify" => "❓ Hermes is asking".into(),
            "approval" => "🔐 Hermes needs approval".into(),
            "sudo" => "🔑 Hermes needs a sudo password".into(),
            other => format!("❓ Hermes is waiting ({})", or(other, "input")),
        };
        Self { occasion: Occasion::Question, label, detail: preview(&input.prompt, reply_chars) }
    }

    /// The whole text.
    pub fn render(&self, platform: &str, session_id: &str) -> String {
        let start = session_id.char_indices().nth_back(SESSION_SUFFIX_CHARS - 1).map_or(0, |(index, _)| index);
        let heading = format!("{} [{} …{}]", self.label, or(platform, "hermes"), or(&session_id[start..], "?"));
        if self.detail.is_empty() { heading } else { format!("{heading}\n{}", self.detail) }
    }
}

fn or<'a>(text: &'a str, fallback: &'a str) -> &'a str {
    if text.is_empty() { fallback } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn end(completed: bool, interrupted: bool, failed: bool) -> TurnEnd {
        TurnEnd { completed, interrupted, failed, exit_reason: None, reason: None }
    }

    fn text(notice: Notice) -> String {
        notice.render("cli", "20270102_171156_835e00")
    }

    #[test]
    fn the_flags_decide_the_outcome() {
        let of = |end| text(Notice::of_turn_end(&end, "Done."));
        assert_eq!(of(end(true, false, false)), "⏸ Hermes paused [cli …6_835e00]\nDone.");
        assert_eq!(of(end(true, true, false)), "⏹ Hermes stopped [cli …6_835e00]\ninterrupted");
        for failed in [end(false, false, false), end(true, false, true), end(false, true, true)] {
            assert_eq!(of(failed), "❌ Hermes errored [cli …6_835e00]\nturn failed");
        }
    }

    #[test]
    fn the_exit_reason_comes_before_the_reason() {
        let detail = |exit_reason: &str| {
            let reasons = (Some(exit_reason.into()), Some("shutdown".into()));
            Notice::of_turn_end(&TurnEnd { exit_reason: reasons.0, reason: reasons.1, ..end(false, true, false) }, "")
                .detail
        };
        assert_eq!(detail("interrupted_by_user"), "interrupted_by_user");
        assert_eq!(detail(""), "shutdown");
    }

    #[test]
    fn what_is_missing_has_a_fallback_and_an_empty_line_is_dropped() {
        let input = HumanInput { kind: String::new(), prompt: "Well?".into(), outcome: None };
        assert_eq!(Notice::of_question(&input, 0).render("", ""), "❓ Hermes is waiting (input) [hermes …?]");
        assert_eq!(Notice::of_question(&input, 9).render("tui", "é1"), "❓ Hermes is waiting (input) [tui …é1]\nWell?");
    }

    #[test]
    fn only_a_final_failure_is_worth_a_text() {
        let detail = |retryable, last_attempt, reply_chars| {
            let (reason, message) = (Some("billing".into()), Some("Out of\ncredit".into()));
            let failure = RequestFailure { status_code: Some(402), retryable, last_attempt, reason, message };
            Notice::of_failure(&failure, reply_chars).map(|notice| notice.detail)
        };
        assert_eq!(detail(Some(true), false, 300), None);
        assert_eq!(detail(None, false, 300), None);
        assert_eq!(detail(Some(false), false, 300).unwrap(), "billing (HTTP 402): Out of credit");
        assert_eq!(detail(Some(true), true, 0).unwrap(), "billing (HTTP 402)");
    }

    #[test]
    fn the_threshold_holds_back_turn_ends_but_never_questions() {
        let preferences = Preferences {
            notify_on: vec!["PAUSED".into(), "question".into()],
            skip_platforms: vec!["Cron".into()],
            reply_chars: 300,
            min_turn_seconds: 30.0,
        };
        let seconds = |count| Some(Duration::from_secs(count));
        assert!(!preferences.wants(Occasion::Paused, "cli", seconds(29)));
        assert!(preferences.wants(Occasion::Paused, "cli", seconds(30)));
        assert!(preferences.wants(Occasion::Paused, "cli", None));
        assert!(preferences.wants(Occasion::Question, "cli", seconds(1)));
        assert!(!preferences.wants(Occasion::Question, "cron", None));
        assert!(!preferences.wants(Occasion::Failed, "cli", None));
    }
}
