//! Turning Hermes's input into one action of the router, which is never repeated.

use hermes_plugin::computer::{Button, Direction, Gesture, Input, Outcome, Place, Point};
use hermes_plugin::{Json, json};

use crate::desktop::{Control, Desktop, Target};
use crate::geometry::Frame;
use crate::router::{Failure, Router};

/// Hermes scrolls by the wheel's ticks, and the router by pages.
const PAGES_PER_TICK: f64 = 0.25;

impl Desktop {
    /// Gives one input to the target.
    pub fn perform_through(&mut self, router: &mut impl Router, input: &Input) -> Outcome {
        let mut sent = false;
        let result = match &input.gesture {
            Gesture::Focus(app) => self.retarget(router, app),
            _ => self.prepare(router, input).and_then(|action| {
                sent = true;
                self.act(router, &action)
            }),
        };
        let target = self.target.as_ref().map(|target| target.name.clone());
        match result {
            Ok((message, details)) => Outcome { code: None, message, uncertain: false, target, details },
            Err(failure) => {
                let uncertain = sent && matches!(failure, Failure::Lost(_) | Failure::HostChanged(_));
                let warning = if uncertain { " The input may have happened: look before you repeat it." } else { "" };
                let (code, message) = (Some(failure.code().into()), format!("{failure}{warning}"));
                Outcome { code, message, uncertain, target, details: None }
            }
        }
    }

    fn retarget(&mut self, router: &mut impl Router, app: &str) -> Result<(String, Option<String>), Failure> {
        let target = self.twice_if_interrupted(true, |desktop| desktop.find(router, app))?;
        let message = format!("Input now goes to {} (pid {}). Its window is not raised.", target.name, target.pid);
        self.target = Some(target);
        Ok((message, None))
    }

    fn prepare(&mut self, router: &mut impl Router, input: &Input) -> Result<Json, Failure> {
        if let Some(reason) = unsupported(input) {
            return Err(Failure::refused("unsupported_action", reason));
        }
        let target = self.target.as_ref().ok_or(Failure::refused("no_target", "Capture an app first."))?;
        let mut action = target.action(&input.gesture)?;
        action["pid"] = target.pid.into();
        // The router changes machine without notice, and there this pid is some other app. So ask who answers.
        self.apps(router)?;
        Ok(action)
    }

    fn act(&mut self, router: &mut impl Router, action: &Json) -> Result<(String, Option<String>), Failure> {
        let answer = self.call(router, "workspace_computer_action", action)?;
        let body: Json = answer.body().unwrap_or_default();
        let mut sentences = vec![format!("Sent to {}.", self.target.as_ref().map_or("the app", |target| &target.name))];
        sentences.extend((body["unchanged"] == true).then(|| "Its controls did not change.".into()));
        sentences.extend(answer.notes());
        let details = json!({"host": answer.host(), "generation": body["generation"]});
        Ok((sentences.join(" "), Some(details.to_string())))
    }
}

fn unsupported(input: &Input) -> Option<&'static str> {
    Some(match &input.gesture {
        _ if input.foreground || input.raise => "The focus is never taken, so input goes in the background only.",
        _ if !input.modifiers.is_empty() => "No key can be held with the pointer. Use key for a shortcut.",
        Gesture::Click(click) if !matches!((click.button, click.count), (Button::Left, 1 | 2) | (Button::Right, 1)) => {
            "There are only left, double and right clicks."
        }
        Gesture::Drag(drag) if drag.button != Button::Left => "Only the left button drags.",
        Gesture::SetValue(change) if change.element.is_none() => "set_value needs an element's number.",
        _ => return None,
    })
}

impl Target {
    fn action(&self, gesture: &Gesture) -> Result<Json, Failure> {
        let bad_request = |reason| Failure::refused("bad_request", reason);
        match gesture {
            Gesture::Click(click) => {
                let place = click.at.ok_or(bad_request("A click needs an element or a coordinate."))?;
                let verb = match (click.button, click.count, place) {
                    (Button::Right, ..) => "right_click",
                    (_, 2, _) => "double_click",
                    (.., Place::Element(_)) => "press",
                    (.., Place::Point(_)) => "click",
                };
                self.placed(json!({"action": verb}), Some(place))
            }
            Gesture::Drag(drag) => {
                let (start, end) = (self.point(drag.start)?, self.point(drag.end)?);
                Ok(json!({"action": "drag", "x": start.x, "y": start.y, "x2": end.x, "y2": end.y}))
            }
            Gesture::Scroll(scroll) => {
                let direction = match scroll.direction {
                    Direction::Up => "up",
                    Direction::Down => "down",
                    Direction::Left => "left",
                    Direction::Right => "right",
                };
                let pages = (f64::from(scroll.ticks) * PAGES_PER_TICK).clamp(0.1, 10.0);
                self.placed(json!({"action": "scroll", "direction": direction, "amount": pages}), scroll.at)
            }
            Gesture::SetValue(change) => {
                self.placed(json!({"action": "type", "text": change.value}), change.element.map(Place::Element))
            }
            Gesture::TypeText(text) => Ok(json!({"action": "type", "text": text})),
            Gesture::Key(keys) if keys.contains('+') && keys != "+" => Ok(json!({"action": "hotkey", "keys": keys})),
            Gesture::Key(key) => Ok(json!({"action": "key", "key": key})),
            Gesture::Focus(_) => Err(bad_request("The router has no action for a change of target.")),
        }
    }

    fn placed(&self, mut action: Json, place: Option<Place>) -> Result<Json, Failure> {
        match place {
            Some(Place::Element(number)) => {
                action["ref"] = self.control(number)?.reference.clone();
                action["generation"] = self.tree.as_ref().map(|tree| tree.generation.clone()).into();
            }
            Some(place) => {
                let point = self.point(place)?;
                (action["x"], action["y"]) = (point.x.into(), point.y.into());
            }
            None => {}
        }
        Ok(action)
    }

    /// Where a place is on the screen.
    fn point(&self, place: Place) -> Result<Point, Failure> {
        match place {
            Place::Point(pixel) => Ok(self.frame.unwrap_or(Frame::SCREEN).to_screen(pixel)),
            Place::Element(number) => match self.control(number)?.area {
                Some(area) if area.width > 0.0 || area.height > 0.0 => Ok(area.centre()),
                _ => Err(Failure::refused("bad_request", format!("Element {number} has no known position."))),
            },
        }
    }

    fn control(&self, number: u32) -> Result<&Control, Failure> {
        let found = self.tree.as_ref().and_then(|tree| tree.elements.get(number.checked_sub(1)? as usize));
        found.ok_or_else(|| Failure::refused("no_such_element", format!("The last capture has no element {number}.")))
    }
}
