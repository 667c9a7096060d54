//! The plugin's logic, without a host.

use alans_way::cli::Request;
use alans_way::{Activity, Situation, State, command, import, prompt, status, tool};
use hermes_plugin::{Json, json};
use jiff::{SignedDuration, Timestamp};

const CHAT: &str = "agent:main:telegram:dm:42";
/// A Monday, 14:01 in Chicago.
const MONDAY: &str = "2026-10-05T14:01-05:00";

fn at(time: &str) -> Situation {
    Situation {
        now: time.parse().unwrap(),
        hermes_zone: None,
        telegram_chat: Some(CHAT.into()),
        injection_allowed: true,
    }
}

/// Bound at `time`, in Chicago, after these commands.
fn bound(time: &str, commands: &[&str]) -> State {
    let mut state = State::default();
    for line in ["bind", "tz America/Chicago"].iter().chain(commands) {
        let answer = command::run(&mut state, line, &at(time));
        assert!(answer.starts_with("Done. "), "{line}: {answer}");
    }
    state
}

fn next(state: &State, time: &str) -> Json {
    status::report(state, &at(time))["next_check_in"].take()
}

fn set(state: &mut State, mut changes: Json) -> Json {
    changes["action"] = "set".into();
    tool::call(state, &changes, &at(MONDAY))
}

fn operate(state: &mut State, arguments: &[&str]) -> hermes_plugin::Result<()> {
    Request::parse(arguments.iter().map(|&word| word.into()).collect())?.apply(state, &at(MONDAY))
}

#[test]
fn ignored_check_ins_double_their_wait_up_to_a_week_and_a_reply_starts_over() {
    let (mut state, mut situation) = (bound(MONDAY, &["hours all"]), at(MONDAY));
    let start = situation.now;
    let mut hours = Vec::new();
    for _ in 0..9 {
        let due = state.next_check_in(&situation).unwrap().timestamp();
        situation.now = due - SignedDuration::from_secs(1);
        assert_eq!(state.claim(&situation), None);
        situation.now = due;
        assert!(state.claim(&situation).is_some());
        assert_eq!(state.claim(&situation), None);
        state.note(Activity::Agent, &situation);
        hours.push(due.duration_since(start).as_hours());
    }
    assert_eq!(hours, [2, 6, 14, 30, 62, 126, 254, 422, 590]);

    state.note(Activity::Message, &situation);
    assert_eq!(state.next_check_in(&situation).unwrap().timestamp().duration_since(situation.now).as_hours(), 2);
}

#[test]
fn a_turn_that_the_user_did_not_start_is_no_reply_where_hermes_tells_them_apart() {
    for (announces_messages, unanswered) in [(true, 1), (false, 0)] {
        let (mut state, later) = (bound(MONDAY, &[]), at("2026-10-05T17:00-05:00"));
        if announces_messages {
            state.note(Activity::Message, &at(MONDAY));
        }
        state.claim(&later).unwrap();
        state.note(Activity::OtherTurn, &later);
        assert_eq!(state.binding.unwrap().unanswered, unanswered);
    }
}

#[test]
fn another_chats_turns_do_not_count() {
    let mut state = bound(MONDAY, &[]);
    let before = state.clone();
    let elsewhere =
        Situation { telegram_chat: Some("agent:main:telegram:dm:7".into()), ..at("2026-10-05T15:00-05:00") };
    state.note(Activity::Message, &elsewhere);
    assert_eq!(state.binding, before.binding);
}

#[test]
fn a_check_in_waits_for_the_active_hours_on_the_wall_clock() {
    for (now, commands, expected) in [
        ("2026-10-05T20:00-05:00", &[][..], "2026-10-06T08:00-05:00"),
        ("2026-10-05T19:59-05:00", &[], "2026-10-05T21:59-05:00"),
        ("2026-03-07T21:00-06:00", &[], "2026-03-08T08:00-05:00"),
        ("2026-10-31T21:00-05:00", &[], "2026-11-01T08:00-06:00"),
        ("2026-03-07T21:00-06:00", &["hours 2-5"], "2026-03-08T03:00-05:00"),
        ("2026-03-07T21:00-06:00", &["hours 2-3"], "2026-03-09T02:00-05:00"),
        ("2026-10-31T21:00-05:00", &["hours 1-2"], "2026-11-01T01:00-05:00"),
        ("2026-10-05T23:00-05:00", &["hours 22-6"], "2026-10-06T01:00-05:00"),
        ("2026-10-05T05:00-05:00", &["hours 22-6"], "2026-10-05T22:00-05:00"),
        ("2026-10-05T21:00+05:45", &["tz asia/kathmandu"], "2026-10-06T08:00+05:45"),
        ("2045-07-01T23:00-05:00", &[], "2045-07-02T08:00-05:00"),
    ] {
        assert_eq!(next(&bound(now, commands), now), expected, "{now} {commands:?}");
    }
}

#[test]
fn an_overdue_check_in_is_not_sent_at_night() {
    let mut state = bound(MONDAY, &[]);
    assert_eq!(state.claim(&at("2026-10-07T03:00-05:00")), None);
    let claim = state.claim(&at("2026-10-07T08:00-05:00")).unwrap();
    let text = prompt::check_in(&claim);
    assert!(text.starts_with("[Proactive check-in] "));
    assert!(text.contains("42 hours") && text.contains("Wednesday 08:00") && text.ends_with("[SILENT]"), "{text}");
}

#[test]
fn a_released_claim_is_due_again_unless_the_user_wrote() {
    let (mut state, situation) = (bound(MONDAY, &[]), at("2026-10-05T17:00-05:00"));
    let claim = state.claim(&situation).unwrap();
    state.release(&claim);
    assert_eq!(state.claim(&situation), Some(claim.clone()));
    state.note(Activity::Message, &situation);
    state.release(&claim);
    assert_eq!(state.claim(&situation), None);
}

#[test]
fn without_a_zone_there_is_no_check_in_and_binding_and_status_say_so() {
    let mut state = State::default();
    for line in ["bind", "status"] {
        assert!(
            command::run(&mut state, line, &at(MONDAY)).contains("No check-in is sent until the timezone is known")
        );
    }
    let later = at("2026-10-08T12:00-05:00");
    assert_eq!(state.claim(&later), None);
    assert_eq!(state.claim(&Situation { hermes_zone: Some("Nowhere/Land".into()), ..later.clone() }), None);
    assert!(state.claim(&Situation { hermes_zone: Some("America/Chicago".into()), ..later }).is_some());
}

#[test]
fn the_status_reads_as_one_sentence() {
    let said = |commands| status::sentence(&bound(MONDAY, commands), &at(MONDAY));
    assert_eq!(
        said(&[]),
        "Check-ins after 2 hours of quiet (level normal), 8:00-22:00 America/Chicago, next at 4:01 PM today."
    );
    assert_eq!(
        said(&["MORE", "Hours 9:00 – 12:00"]),
        "Check-ins after 1 hour of quiet (level more), 9:00-12:00 America/Chicago, next at 9:00 AM tomorrow."
    );
    assert!(said(&["hours 0-24", "pause"]).ends_with("all day America/Chicago, paused."));

    let mut state = bound(MONDAY, &[]);
    operate(&mut state, &["set", "--settings", r#"{"base_minutes": 90}"#]).unwrap();
    for (unanswered, ending) in [(5, "2:01 PM on Wednesday."), (40, "2:01 PM on October 12.")] {
        state.binding.as_mut().unwrap().unanswered = unanswered;
        let said = status::sentence(&state, &at(MONDAY));
        assert!(said.contains("90 minutes of quiet (level custom)") && said.ends_with(ending), "{said}");
    }
}

#[test]
fn a_pause_is_given_as_people_say_it() {
    for (words, end) in [
        ("3h", "2026-10-05T17:01-05:00"),
        ("for 90 Minutes", "2026-10-05T15:31-05:00"),
        ("2 days", "2026-10-07T14:01-05:00"),
        ("4 weeks", "2026-11-02T14:01-06:00"),
        ("tomorrow", "2026-10-06T08:00-05:00"),
        ("until Monday", "2026-10-12T08:00-05:00"),
        ("fri", "2026-10-09T08:00-05:00"),
        ("2026-12-24", "2026-12-24T08:00-06:00"),
        ("2026-12-24 18:30", "2026-12-24T18:30-06:00"),
        ("2026-10-06T00:00:00Z", "2026-10-05T19:00-05:00"),
    ] {
        let state = bound(MONDAY, &[&format!("pause {words}")]);
        assert!(status::sentence(&state, &at(MONDAY)).ends_with(&format!("paused until {end}.")), "{words}");
        assert_eq!(next(&state, MONDAY), Json::Null);
        let resumed = end.max("2026-10-05T16:01-05:00").parse::<Timestamp>().unwrap();
        assert_eq!(state.next_check_in(&at(MONDAY)).unwrap().timestamp(), resumed);
    }
}

#[test]
fn a_bad_command_names_its_cause_and_changes_nothing() {
    let mut state = bound(MONDAY, &["pause 3h"]);
    let before = state.clone();
    for (line, cause) in [
        ("louder", "Usage:"),
        ("less please", "Usage:"),
        ("hours 8", "Usage:"),
        ("tz", "Usage:"),
        ("hours 8-8", "must differ"),
        ("hours 8-25", "active_end must be"),
        ("hours 8:30-22", "\"8:30\" is not"),
        ("tz Mars/Olympus", "unknown timezone"),
        ("pause soon", "cannot be \"soon\""),
        ("pause 03/04/2027", "cannot be"),
        ("pause 2020-01-01", "has passed"),
        ("pause 19000 years", "too far away"),
    ] {
        let answer = command::run(&mut state, line, &at(MONDAY));
        assert!(answer.contains(cause), "{line}: {answer}");
        assert_eq!(state, before);
    }
}

#[test]
fn only_the_bound_chat_sees_or_changes_anything() {
    let mut state = bound(MONDAY, &[]);
    let before = state.clone();
    let other = Situation { telegram_chat: Some("agent:main:telegram:dm:7".into()), ..at(MONDAY) };
    let terminal = Situation { telegram_chat: None, ..at(MONDAY) };
    for situation in [&other, &terminal] {
        for line in ["", "bind", "unbind", "more"] {
            assert!(command::run(&mut state, line, situation).contains("another chat"));
        }
        assert_eq!(tool::call(&mut state, &json!({"action": "status"}), situation), json!({"ok": true, "bound": true}));
        assert_eq!(tool::call(&mut state, &json!({"action": "set", "level": "less"}), situation)["ok"], false);
    }
    assert_eq!(state, before);

    command::run(&mut state, "unbind", &at(MONDAY));
    assert_eq!(state.next_check_in(&at(MONDAY)), None);
    assert!(command::run(&mut state, "bind", &terminal).contains("Only a direct chat"));
    assert!(command::run(&mut state, "bind", &other).contains("America/Chicago"));
}

#[test]
fn the_tool_answers_a_louder_change_with_the_users_command() {
    for (commands, changes, command) in [
        (&["less"][..], json!({"base_minutes": 100}), "/proactivity normal"),
        (&["less"], json!({"base_minutes": 90}), "/proactivity more"),
        (&[], json!({"level": "less", "base_minutes": 119}), "/proactivity more"),
        (&["more"], json!({"base_minutes": 30}), r#"hermes proactivity set --settings '{"base_minutes": 30}'"#),
        (&["pause"], json!({"paused_until": "2030-01-01T00:00Z"}), "/proactivity resume"),
        (&["pause 3h"], json!({"paused_until": "2h"}), "/proactivity resume"),
        (&["pause 3h"], json!({"paused_until": "", "active_end": 23}), "/proactivity resume"),
        (&[], json!({"level": "less", "active_start": 9, "active_end": 23}), "/proactivity hours 9-23"),
        (&[], json!({"timezone": "asia/tokyo"}), "/proactivity tz Asia/Tokyo"),
        (&[], json!({"timezone": ""}), "/proactivity tz auto"),
        (&["tz auto"], json!({"timezone": "Europe/Paris"}), "/proactivity tz Europe/Paris"),
    ] {
        let mut state = bound(MONDAY, commands);
        let before = state.clone();
        assert_eq!(set(&mut state, changes.clone())["ask_user_to_send"], command, "{changes}");
        assert_eq!(state, before);
    }
}

#[test]
fn the_tool_accepts_quieter_changes_and_what_already_applies() {
    let mut state = bound(MONDAY, &["pause 3h"]);
    let changes =
        json!({"level": "less", "active_start": 10, "active_end": 18, "paused_until": "1 day", "timezone": null});
    let settings = set(&mut state, changes)["settings"].take();
    let expected = json!({
        "timezone": "America/Chicago", "base_minutes": 240, "active_start": 10, "active_end": 18,
        "paused_until": "2026-10-06T14:01-05:00",
    });
    assert_eq!(settings, expected);
    assert_eq!(set(&mut state, settings)["settings"], expected);
}

#[test]
fn the_tool_names_the_field_that_is_wrong() {
    for (changes, cause) in [
        (json!({}), "at least one"),
        (json!({"volume": 3}), "volume"),
        (json!({"level": "most"}), "level"),
        (json!({"base_minutes": 14}), "base_minutes must be a whole number from 15 to 1440"),
        (json!({"base_minutes": "200"}), "base_minutes"),
        (json!({"active_start": true}), "active_start"),
        (json!({"paused_until": 5}), "paused_until"),
    ] {
        let answer = set(&mut bound(MONDAY, &[]), changes);
        assert!(answer["ok"] == false && answer["error"].as_str().unwrap().contains(cause), "{answer}");
    }
    assert_eq!(tool::call(&mut bound(MONDAY, &[]), &json!({"action": "bind"}), &at(MONDAY))["ok"], false);
}

#[test]
fn the_operator_binds_and_sets_together_or_not_at_all() {
    let mut state = State::default();
    for arguments in [
        &["bind"][..],
        &["bind", "--session-key", "agent:main:telegram:group:1"],
        &["bind", "--session-key", "agent:main:telegram:dm:"],
        &["bind", "--session-key", CHAT, "--timezone", "Mars/Olympus"],
        &["set", "--settings", "[]"],
        &["set"],
        &["status", "--session-key", CHAT],
        &["probe"],
        &["--loud"],
    ] {
        assert!(operate(&mut state, arguments).is_err(), "{arguments:?}");
        assert_eq!(state, State::default());
    }
    operate(&mut state, &["bind", "--session-key", CHAT, "--timezone=UTC", "--settings", r#"{"base_minutes": 1}"#])
        .unwrap();
    assert_eq!(next(&state, MONDAY), "2026-10-05T19:02+00:00");
    assert_eq!(set(&mut state, json!({"active_end": 21}))["settings"]["base_minutes"], 1);
    operate(&mut state, &["unbind"]).unwrap();
    assert_eq!(state.binding, None);
}

#[test]
fn version_0_7_carries_over_with_its_place_in_the_back_off() {
    let now = at(MONDAY).now.as_second() as f64;
    let mut idle = json!({
        "session_key": CHAT, "bound_ts": now - 9e5, "last_activity_ts": now - 7200.0, "last_nudge_ts": now - 3599.5,
        "nudges": 2, "last_result": "accepted",
        "settings": {"timezone": "America/Chicago", "base_minutes": 60, "active_start": 9, "active_end": 21, "paused_until": ""},
    });
    assert_eq!(next(&import::from_0_7(&idle, &at(MONDAY)), MONDAY), "2026-10-05T17:01-05:00");

    idle["settings"] = json!({"base_minutes": "soon", "paused_until": "off"});
    let report = status::report(&import::from_0_7(&idle, &at(MONDAY)), &at(MONDAY));
    assert_eq!((&report["paused"], &report["level"]), (&json!(true), &json!("normal")));
    assert!(report["last_error"].as_str().unwrap().contains("base_minutes"));
}

#[test]
fn version_0_6_carries_over_its_quiet_hours_and_only_a_chosen_zone() {
    let settings =
        |policy: Json| status::report(&import::from_0_6(&policy, &at(MONDAY)), &at(MONDAY))["settings"].take();
    assert_eq!(
        settings(
            json!({"session_key": CHAT, "enabled": false, "timezone": "Asia/Tokyo", "quiet_start": 20, "quiet_end": 10})
        ),
        json!({"timezone": "Asia/Tokyo", "base_minutes": 120, "active_start": 10, "active_end": 20, "paused_until": "off"})
    );
    assert_eq!(
        settings(json!({"session_key": CHAT, "timezone": "America/Denver", "quiet_start": 3, "quiet_end": 3})),
        json!({"timezone": "", "base_minutes": 120, "active_start": 0, "active_end": 24, "paused_until": ""})
    );
    assert_eq!(settings(json!({"session_key": CHAT, "enabled": false, "timezone": "Mars/X"}))["paused_until"], "off");
    assert_eq!(import::from_0_6(&json!({"session_key": "cli", "enabled": false}), &at(MONDAY)), State::default());
}
