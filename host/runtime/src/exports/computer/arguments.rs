//! The model's arguments as WIT values. Hermes hands them on unchecked, so an error here names the bad one.

use serde_json::Value;

use crate::bindings::guest::computer_provider::{
    Button, CaptureMode, CaptureRequest, Click, Direction, Drag, Gesture, Input, Place, Point, Scroll, SetValue,
};
use crate::exports::values::Take;
use crate::request::Fields;

const MODES: &[(&str, CaptureMode)] =
    &[("som", CaptureMode::Som), ("vision", CaptureMode::Vision), ("ax", CaptureMode::Ax)];
const BUTTONS: &[(&str, Button)] = &[("left", Button::Left), ("right", Button::Right), ("middle", Button::Middle)];
const DIRECTIONS: &[(&str, Direction)] =
    &[("down", Direction::Down), ("up", Direction::Up), ("left", Direction::Left), ("right", Direction::Right)];
const IN_FOREGROUND: &[(&str, bool)] = &[("background", false), ("foreground", true)];

pub(super) fn capture(fields: &mut Fields) -> Result<CaptureRequest, String> {
    Ok(CaptureRequest {
        mode: choice(fields, "mode", MODES)?,
        app: fields.optional_text("app"),
        pid: whole(fields.take("pid"), "pid")?,
        window_id: whole(fields.take("window_id"), "window_id")?,
    })
}

pub(super) fn input(method: &str, fields: &mut Fields) -> Result<Input, String> {
    let gesture = match method {
        "click" => Gesture::Click(Click {
            at: place(fields, "element", "coordinate")?,
            button: choice(fields, "button", BUTTONS)?,
            count: whole(fields.take("click_count"), "click_count")?.unwrap_or(1),
        }),
        "drag" => Gesture::Drag(Drag {
            start: place(fields, "from_element", "from_coordinate")?.ok_or("a drag needs a start")?,
            end: place(fields, "to_element", "to_coordinate")?.ok_or("a drag needs an end")?,
            button: choice(fields, "button", BUTTONS)?,
        }),
        "scroll" => Gesture::Scroll(Scroll {
            at: place(fields, "element", "coordinate")?,
            direction: choice(fields, "direction", DIRECTIONS)?,
            ticks: whole(fields.take("amount"), "amount")?.unwrap_or(3),
        }),
        "set_value" => Gesture::SetValue(SetValue {
            element: whole(fields.take("element"), "element")?,
            value: fields.text("value"),
        }),
        "type_text" => Gesture::TypeText(fields.text("text")),
        "key" => Gesture::Key(fields.text("keys")),
        "focus_app" => Gesture::Focus(fields.text("app")),
        _ => return Err(format!("{method} is no input")),
    };
    let modifiers: Option<_> =
        serde_json::from_value(fields.take("modifiers")).map_err(|_| "modifiers must be a list of key names")?;
    let foreground = choice(fields, "delivery_mode", IN_FOREGROUND)?;
    Ok(Input { gesture, modifiers: modifiers.unwrap_or_default(), foreground, raise: fields.flag("bring_to_front") })
}

/// The first choice is the default. Letter case counts, since Hermes chose what to ask the user by the exact word.
fn choice<T: Copy>(fields: &mut Fields, name: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let Some(given) = fields.optional_text(name).filter(|given| !given.is_empty()) else { return Ok(choices[0].1) };
    let found = choices.iter().find(|(word, _)| *word == given).map(|(_, value)| *value);
    found.ok_or_else(|| {
        format!("{name} must be one of {}", Vec::from_iter(choices.iter().map(|(word, _)| *word)).join(", "))
    })
}

/// Models also write numbers as text, and pixels with a fraction.
fn whole<T: TryFrom<i64>>(value: Value, name: &str) -> Result<Option<T>, String> {
    if value.is_null() {
        return Ok(None);
    }
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite());
    let fitting = number.and_then(|number| T::try_from(number.round() as i64).ok());
    fitting.map(Some).ok_or_else(|| format!("{name} cannot be {value}"))
}

fn place(fields: &mut Fields, element: &str, coordinate: &str) -> Result<Option<Place>, String> {
    if let Some(number) = whole(fields.take(element), element)? {
        return Ok(Some(Place::Element(number)));
    }
    let no_pair = || format!("{coordinate} must be [x, y]");
    let pair: Option<(Value, Value)> = serde_json::from_value(fields.take(coordinate)).map_err(|_| no_pair())?;
    let (x, y) = pair.unwrap_or_default();
    match (whole(x, coordinate)?, whole(y, coordinate)?) {
        (Some(x), Some(y)) => Ok(Some(Place::Point(Point { x, y }))),
        (None, None) => Ok(None),
        _ => Err(no_pair()),
    }
}
