//! No sequence of tool calls makes the plugin speak sooner, more often, or in an hour that was quiet.

use alans_way::settings::OPERATOR_FLOOR;
use alans_way::{Situation, State, command, tool};
use hermes_plugin::{Json, json};
use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const CHAT: &str = "agent:main:telegram:dm:42";
const ZONES: &[&str] = &["", "UTC", "America/Chicago", "Asia/Tokyo", "Australia/Lord_Howe", "Europe/London"];
const PAUSES: &[&str] =
    &["", "off", "20m", "5h", "3 days", "-2h", "tomorrow", "friday", "2026-03-09T12:00Z", "2026-11-02", "2020-01-01"];
const FORTNIGHT_MINUTES: i64 = 14 * 24 * 60;

fn changes() -> impl Strategy<Value = Json> {
    let field = prop_oneof![
        select(&["less", "normal", "more"]).prop_map(|level| ("level", json!(level))),
        (1..1500).prop_map(|minutes| ("base_minutes", json!(minutes))),
        (0..24).prop_map(|hour| ("active_start", json!(hour))),
        (0..25).prop_map(|hour| ("active_end", json!(hour))),
        select(ZONES).prop_map(|zone| ("timezone", json!(zone))),
        select(PAUSES).prop_map(|pause| ("paused_until", json!(pause))),
    ];
    prop::collection::vec(field, 1..3).prop_map(Json::from_iter)
}

/// When check-ins go out over a fortnight of silence, with each call made that many minutes after the start.
fn check_ins(mut state: State, start: &Situation, calls: &[(i64, Json)]) -> Vec<Timestamp> {
    let (mut sent, mut situation) = (Vec::new(), start.clone());
    for (minute, changes) in calls.iter().chain([&(FORTNIGHT_MINUTES, json!({}))]) {
        let until = start.now + SignedDuration::from_mins(*minute);
        while let Some(due) = state.next_check_in(&situation).map(|due| due.timestamp()).filter(|due| *due < until) {
            situation.now = due;
            assert!(state.claim(&situation).is_some());
            sent.push(due);
        }
        situation.now = until;
        let mut arguments = changes.clone();
        arguments["action"] = "set".into();
        tool::call(&mut state, &arguments, &situation);
    }
    sent
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn tool_calls_only_make_check_ins_quieter(
        // Both fortnights hold changes of daylight-saving time.
        start in select(&["2026-03-05T00:00Z", "2026-10-23T00:00Z"]),
        start_minute in 0..1440i64,
        hermes_zone in prop::option::weighted(0.8, select(&ZONES[1..])),
        chosen in prop::collection::vec(changes(), 0..4),
        mut calls in prop::collection::vec((prop_oneof![0..300i64, 0..FORTNIGHT_MINUTES], changes()), 1..12),
    ) {
        let situation = Situation {
            now: start.parse::<Timestamp>()? + SignedDuration::from_mins(start_minute),
            hermes_zone: hermes_zone.map(String::from),
            telegram_chat: Some(CHAT.into()),
            injection_allowed: true,
        };
        let mut state = State::default();
        state.bind(CHAT.into(), situation.now);
        for changes in &chosen {
            state.settings = state.settings.changed(changes, OPERATOR_FLOOR, &situation).unwrap_or(state.settings);
        }
        calls.sort_by_key(|(minute, _)| *minute);

        let untouched = check_ins(state.clone(), &situation, &[]);
        let steered = check_ins(state.clone(), &situation, &calls);

        prop_assert!(steered.len() <= untouched.len(), "more often");
        for (steered, untouched) in steered.iter().zip(&untouched) {
            prop_assert!(steered >= untouched, "sooner");
            let hour = state.settings.zone(&situation).unwrap().to_datetime(*steered).hour();
            prop_assert!(state.settings.hours.contains(hour as u16), "in a quiet hour");
        }
    }

    #[test]
    fn any_command_is_answered_and_only_a_done_one_changes_the_state(
        verb in select(&["pause", "hours", "tz", "status", ""]),
        rest in prop_oneof!["\\PC{0,12}", "[-+]?[0-9]{1,12} ?(h|d|w|y|mo|-[0-9]{1,3})", "[-+]?[0-9]{4,6}-12-31(T23:59Z?)?"],
    ) {
        let situation = Situation {
            now: "2026-03-05T00:00Z".parse()?,
            hermes_zone: Some("America/Chicago".into()),
            telegram_chat: Some(CHAT.into()),
            injection_allowed: true,
        };
        let mut state = State::default();
        state.bind(CHAT.into(), situation.now);
        let before = state.clone();
        let answer = command::run(&mut state, &format!("{verb} {rest}"), &situation);
        prop_assert!(answer.starts_with("Done. ") || state == before);
        state.next_check_in(&situation);
    }
}
