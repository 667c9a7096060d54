//! The plugin's logic, against a router in memory.

use std::collections::VecDeque;

use alans_way_computer::geometry::{Area, Frame};
use alans_way_computer::{Desktop, Failure, doctor};
use hermes_plugin::computer::mcp::{CallError, HeldImage, ToolReply};
use hermes_plugin::computer::{
    Button, CaptureMode, CaptureRequest, Click, Direction, Drag, Gesture, Input, Outcome, Place, Point, Probe,
    Rectangle, Screen, Screenshot, Scroll, SetValue,
};
use hermes_plugin::{Json, json};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

type Reply = Result<ToolReply, CallError>;

#[derive(Default)]
struct Workspace {
    on_vm: bool,
    /// Each is the answer to the next call of its tool.
    faults: VecDeque<(&'static str, Reply)>,
    calls: Vec<(String, Json)>,
}

impl Workspace {
    fn answer(&mut self, tool: &str, arguments: &Json) -> Reply {
        let tool = tool.strip_prefix("workspace_computer_").unwrap();
        self.calls.push((tool.into(), arguments.clone()));
        if let Some((_, fault)) = self.faults.pop_front_if(|(faulty, _)| *faulty == tool) {
            return fault;
        }
        let body = match tool {
            "apps" => json!({"apps": [
                {"name": "Notes", "bundleId": "com.apple.Notes", "pid": 11, "frontmost": false},
                {"name": "Sticky Notes", "bundleId": "org.sticky", "pid": 12, "frontmost": true},
                {"name": "Editor", "bundleId": null, "pid": 13}, {"name": "Editor", "pid": 14},
            ]}),
            "snapshot" if arguments["since"] == 7 => json!({"unchanged": true}),
            "snapshot" => json!({"generation": 7, "truncated": true, "elements": [
                {"ref": "c1", "role": "button", "name": "Save", "x": 120, "y": 60, "width": 80, "height": 20},
                {"ref": "c2", "role": "field", "name": "Title", "value": "Plan", "x": 300, "y": 250, "width": 200, "height": 40},
                {"ref": "c3", "role": "slider", "name": "Size", "value": 3},
            ]}),
            "screenshot" => {
                json!({"window": {"x": 100, "y": 50, "width": 800, "height": 600}, "imageWidth": 400, "imageHeight": 300})
            }
            _ => json!({"generation": 8}),
        };
        let images = (tool == "screenshot").then(|| HeldImage { id: 5, media_type: "image/jpeg".into() });
        let extra = json!({"_meta": {"workspace": {"host": if self.on_vm { "vps" } else { "mac" }}}}).to_string();
        Ok(ToolReply { texts: vec![body.to_string()], images: Vec::from_iter(images), is_error: false, extra })
    }
}

#[derive(Default)]
struct Session {
    notes: Option<String>,
    workspace: Workspace,
}

impl Session {
    fn captured() -> Self {
        let mut session = Self::default();
        session.capture(CaptureMode::Som, Some("notes"), None).unwrap();
        session
    }

    /// As in the host, the desktop is stored between calls.
    fn with<T>(&mut self, call: impl FnOnce(&mut Desktop, &mut Workspace) -> T) -> T {
        let mut desktop =
            self.notes.as_ref().map_or_else(Desktop::default, |notes| serde_json::from_str(notes).unwrap());
        let answer = call(&mut desktop, &mut self.workspace);
        self.notes = Some(serde_json::to_string(&desktop).unwrap());
        answer
    }

    fn list(&mut self) -> Result<Vec<Json>, Failure> {
        self.with(|desktop, workspace| {
            desktop.list_apps_through(&mut |tool: &str, json: &Json| workspace.answer(tool, json))
        })
    }

    fn capture(&mut self, mode: CaptureMode, app: Option<&str>, pid: Option<u32>) -> Result<Screen, Failure> {
        let request = CaptureRequest { mode, app: app.map(String::from), pid, window_id: None };
        self.with(|desktop, workspace| {
            desktop.capture_through(&mut |tool: &str, json: &Json| workspace.answer(tool, json), &request)
        })
    }

    fn perform(&mut self, input: Input) -> Outcome {
        self.with(|desktop, workspace| {
            desktop.perform_through(&mut |tool: &str, json: &Json| workspace.answer(tool, json), &input)
        })
    }

    fn press(&mut self) -> Outcome {
        self.perform(click(Place::Element(1), Button::Left, 1))
    }

    fn calls(&self, tool: &str) -> Vec<Json> {
        self.workspace.calls.iter().filter(|(name, _)| name == tool).map(|(_, json)| json.clone()).collect()
    }
}

fn plain(gesture: Gesture) -> Input {
    Input { gesture, modifiers: Vec::new(), foreground: false, raise: false }
}

fn click(at: Place, button: Button, count: u8) -> Input {
    plain(Gesture::Click(Click { at: Some(at), button, count }))
}

fn drag(start: Place, end: Place, button: Button) -> Input {
    plain(Gesture::Drag(Drag { start, end, button }))
}

fn scroll(at: Option<Place>, ticks: i32) -> Input {
    plain(Gesture::Scroll(Scroll { at, direction: Direction::Up, ticks }))
}

fn error(text: &str, extra: Json) -> Reply {
    Ok(ToolReply { texts: vec![text.into()], images: Vec::new(), is_error: true, extra: extra.to_string() })
}

fn lost() -> Reply {
    Err(CallError::Lost("it ended".into()))
}

const PIXEL: Place = Place::Point(Point { x: 10, y: 20 });

#[test]
fn a_capture_gives_bounds_in_the_space_that_clicks_use() {
    let mut session = Session::default();
    let both = session.capture(CaptureMode::Som, Some("NOTES"), None).unwrap();
    assert_eq!((both.width, both.height, both.screenshot, &*both.app), (400, 300, Some(Screenshot::Held(5)), "Notes"));
    assert_eq!(
        both.elements.iter().map(|element| &element.label).collect::<Vec<_>>(),
        ["Save", "Title = Plan", "Size = 3"]
    );
    assert_eq!(both.elements[0].bounds, Rectangle { x: 10, y: 5, width: 40, height: 10 });
    assert_eq!(both.elements[2].bounds, Rectangle { x: 0, y: 0, width: 0, height: 0 });

    let tree = session.capture(CaptureMode::Ax, None, None).unwrap();
    assert_eq!(session.calls("snapshot"), [json!({"pid": 11}), json!({"pid": 11, "since": 7})]);
    assert_eq!((tree.screenshot, tree.elements[0].bounds), (None, Rectangle { x: 120, y: 60, width: 80, height: 20 }));
    assert!(tree.note.contains("screen's pixels") && tree.note.contains("missing"));
    session.perform(click(PIXEL, Button::Left, 1));
    assert_eq!(session.calls("action"), [json!({"pid": 11, "action": "click", "x": 10, "y": 20})]);

    assert!(session.capture(CaptureMode::Vision, None, Some(11)).unwrap().elements.is_empty());
    assert_eq!(session.press().code, None);
}

#[test]
fn only_a_capture_with_elements_survives_a_failed_screenshot() {
    let mut session = Session::captured();
    session.workspace.faults.extend(vec![("screenshot", error("no_window: It is hidden.", json!({}))); 2]);
    let screen = session.capture(CaptureMode::Som, None, None).unwrap();
    assert_eq!((screen.screenshot, screen.elements[0].bounds.x), (None, 120));
    assert!(screen.note.contains("It is hidden."));
    assert_eq!(session.capture(CaptureMode::Vision, None, None).unwrap_err().to_string(), "It is hidden.");
}

#[test]
fn an_app_is_matched_exactly_and_then_in_part_and_must_be_the_only_one() {
    let mut session = Session::default();
    let mut app =
        |name, pid| session.capture(CaptureMode::Ax, name, pid).map(|screen| screen.app).map_err(|e| e.to_string());
    assert!(app(None, None).unwrap_err().contains("Name an app"));
    assert_eq!(app(Some("stick"), None).unwrap(), "Sticky Notes");
    assert_eq!(app(Some("COM.APPLE.NOTES"), None).unwrap(), "Notes");
    assert!(app(Some("note"), None).unwrap_err().ends_with("Notes (pid 11), Sticky Notes (pid 12)."));
    assert!(app(Some("Mail"), None).unwrap_err().starts_with("No running app"));
    assert!(app(Some("Editor"), None).unwrap_err().starts_with("Several apps"));
    assert_eq!(app(None, Some(14)).unwrap(), "Editor");
    assert_eq!(app(Some("Editor"), None).unwrap(), "Editor");
    assert_eq!(session.calls("snapshot").last().unwrap()["pid"], 14);
}

#[test]
fn each_gesture_becomes_one_action() {
    let set_title = Gesture::SetValue(SetValue { element: Some(2), value: "Go".into() });
    for (input, mut expected) in [
        (click(Place::Element(1), Button::Left, 1), json!({"action": "press", "ref": "c1", "generation": 7})),
        (click(PIXEL, Button::Left, 1), json!({"action": "click", "x": 120, "y": 90})),
        (click(PIXEL, Button::Left, 2), json!({"action": "double_click", "x": 120, "y": 90})),
        (click(Place::Element(3), Button::Right, 1), json!({"action": "right_click", "ref": "c3", "generation": 7})),
        (
            drag(Place::Element(2), PIXEL, Button::Left),
            json!({"action": "drag", "x": 400, "y": 270, "x2": 120, "y2": 90}),
        ),
        (scroll(None, 3), json!({"action": "scroll", "direction": "up", "amount": 0.75})),
        (scroll(None, 0), json!({"action": "scroll", "direction": "up", "amount": 0.1})),
        (scroll(Some(PIXEL), 99), json!({"action": "scroll", "direction": "up", "amount": 10.0, "x": 120, "y": 90})),
        (plain(set_title), json!({"action": "type", "text": "Go", "ref": "c2", "generation": 7})),
        (plain(Gesture::TypeText("hi".into())), json!({"action": "type", "text": "hi"})),
        (plain(Gesture::Key("cmd+s".into())), json!({"action": "hotkey", "keys": "cmd+s"})),
        (plain(Gesture::Key("+".into())), json!({"action": "key", "key": "+"})),
    ] {
        let mut session = Session::captured();
        let outcome = session.perform(input);
        expected["pid"] = 11.into();
        assert_eq!(session.calls("action"), [expected]);
        assert_eq!((outcome.code, outcome.details.as_deref()), (None, Some(r#"{"generation":8,"host":"mac"}"#)));
    }
}

#[test]
fn what_cannot_be_done_is_refused_without_a_call() {
    let press = || click(Place::Element(1), Button::Left, 1);
    for (input, code) in [
        (Input { foreground: true, ..press() }, "unsupported_action"),
        (Input { modifiers: vec!["shift".into()], ..press() }, "unsupported_action"),
        (click(PIXEL, Button::Middle, 1), "unsupported_action"),
        (click(PIXEL, Button::Left, 3), "unsupported_action"),
        (drag(PIXEL, PIXEL, Button::Right), "unsupported_action"),
        (plain(Gesture::SetValue(SetValue { element: None, value: "x".into() })), "unsupported_action"),
        (click(Place::Element(0), Button::Left, 1), "no_such_element"),
        (click(Place::Element(4), Button::Left, 1), "no_such_element"),
        (drag(Place::Element(3), PIXEL, Button::Left), "bad_request"),
        (plain(Gesture::Click(Click { at: None, button: Button::Left, count: 1 })), "bad_request"),
    ] {
        let mut session = Session::captured();
        session.workspace.calls.clear();
        assert_eq!(session.perform(input).code.as_deref(), Some(code));
        assert_eq!(session.workspace.calls, []);
    }
    assert_eq!(Session::default().press().code.as_deref(), Some("no_target"));
}

#[test]
fn focus_changes_the_target_and_drops_the_old_elements() {
    let mut session = Session::captured();
    assert_eq!(session.perform(plain(Gesture::Focus("Mail".into()))).code.as_deref(), Some("not_found"));
    assert_eq!(session.perform(plain(Gesture::Focus("sticky".into()))).target.as_deref(), Some("Sticky Notes"));
    assert_eq!(session.press().code.as_deref(), Some("no_such_element"));
    assert!(session.calls("action").is_empty());
}

#[test]
fn the_routers_code_is_found_in_each_of_its_places() {
    for (reply, code, message) in [
        (error("off_limits: A keychain.", json!({})), "off_limits", "A keychain."),
        (error("In front.", json!({"code": "in_front"})), "in_front", "In front."),
        (
            error("Gone.", json!({"structuredContent": {"code": "stale_ref"}})),
            "stale_ref",
            "Gone. Capture again for new numbers.",
        ),
        (error("ssh: timed out", json!({})), "failed", "ssh: timed out"),
        (Err(CallError::Rejected("bad_request: No pid.".into())), "bad_request", "No pid."),
    ] {
        let mut session = Session::captured();
        session.workspace.faults.push_back(("action", reply));
        let outcome = session.press();
        assert_eq!((outcome.code.as_deref(), &*outcome.message, outcome.uncertain), (Some(code), message, false));
        assert_eq!(session.press().code, None);
    }
}

#[test]
fn a_read_is_tried_twice_and_no_more() {
    let mut session = Session::captured();
    session.workspace.faults.push_back(("snapshot", lost()));
    assert_eq!(session.capture(CaptureMode::Ax, None, None).unwrap().elements.len(), 3);
    assert_eq!(session.calls("snapshot").last(), Some(&json!({"pid": 11})));

    session.workspace.faults.extend(vec![("apps", lost()); 3]);
    assert_eq!(session.list(), Err(Failure::Lost("it ended".into())));
    assert_eq!(
        session.list().unwrap()[0],
        json!({"name": "Notes", "bundle_id": "com.apple.Notes", "pid": 11, "frontmost": false})
    );
}

#[test]
fn an_action_is_never_repeated_and_its_loss_ends_the_target() {
    for (reply, code, uncertain) in [
        (lost(), "host_changed", true),
        (error("The Mac connection dropped; the action was NOT retried.", json!({})), "host_changed", true),
        (error("not_found: No app.", json!({"_meta": {"workspace": {"host": "vps"}}})), "host_changed", true),
        (Err(CallError::NotSent("it had ended".into())), "unavailable", false),
    ] {
        let mut session = Session::captured();
        session.workspace.faults.push_back(("action", reply));
        let outcome = session.press();
        assert_eq!((outcome.code.as_deref(), outcome.uncertain, outcome.target), (Some(code), uncertain, None));
        assert_eq!(session.press().code.as_deref(), Some("no_target"));
        assert_eq!(session.calls("action").len(), 1);
    }
}

#[test]
fn after_a_change_of_host_old_targets_are_refused_before_any_input() {
    let mut session = Session::captured();
    session.workspace.on_vm = true;
    let outcome = session.press();
    assert_eq!((outcome.code.as_deref(), outcome.uncertain), (Some("host_changed"), false));
    assert!(matches!(session.capture(CaptureMode::Ax, None, Some(11)), Err(Failure::HostChanged(_))));
    assert!(session.calls("action").is_empty());

    session.list().unwrap();
    session.capture(CaptureMode::Ax, None, Some(11)).unwrap();
    session.workspace.on_vm = false;
    assert!(matches!(session.capture(CaptureMode::Ax, None, None), Err(Failure::HostChanged(_))));

    session.workspace.on_vm = true;
    session.workspace.faults.push_back(("apps", lost()));
    session.capture(CaptureMode::Ax, Some("Notes"), None).unwrap();
    assert_eq!(session.press().code, None);
}

#[test]
fn the_doctor_goes_by_the_probes_last_line() {
    let probe = |stdout: &str| Ok(Probe { exit_code: 0, stdout: stdout.into(), stderr: "why".into() });
    for (probe, start, healthy) in [
        (probe("trying\r\nmac: reachable\r\n\r\n"), "ok ", true),
        (probe("vps (no answer)"), "warn ", true),
        (probe("mac: reachable\nError: boom"), "FAIL ", false),
        (probe(""), "FAIL ", false),
        (Err("no command".into()), "FAIL no command", false),
    ] {
        let diagnosis = doctor::diagnose(probe);
        assert!(diagnosis.text.starts_with(start) && diagnosis.healthy == healthy, "{diagnosis:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_click_in_the_middle_of_an_elements_bounds_lands_on_it(
        (x, y, width, height) in (-3000.0..3000.0, -3000.0..3000.0, 200.0..4000.0, 200.0..4000.0),
        (scale, across, down) in (0.25..3.0, 0.0..1.0, 0.0..1.0),
    ) {
        let window = Area { x, y, width, height };
        let frame = Frame { window, image_width: (width * scale) as u32, image_height: (height * scale) as u32 };
        let control = Area { x: x + width * across, y: y + height * down, width: 16.0, height: 16.0 };
        let bounds = frame.to_picture(control);
        let hit = frame.to_screen(Point { x: bounds.x + bounds.width as i32 / 2, y: bounds.y + bounds.height as i32 / 2 });
        prop_assert!(hit.x.abs_diff(control.centre().x) < 8 && hit.y.abs_diff(control.centre().y) < 8);
    }
}
