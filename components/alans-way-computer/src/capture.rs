//! Looking at one app: its controls, its picture, or both.

use hermes_plugin::computer::{CaptureMode, CaptureRequest, Element, Rectangle, Screen, Screenshot};
use hermes_plugin::{Json, json};
use serde::Deserialize;

use crate::desktop::{Control, Desktop, Target, Tree};
use crate::geometry::Frame;
use crate::router::{Failure, Router};

const NOWHERE: Rectangle = Rectangle { x: 0, y: 0, width: 0, height: 0 };

impl Desktop {
    /// Captures the requested app, or the current target, and makes it the target.
    pub fn capture_through(&mut self, router: &mut impl Router, request: &CaptureRequest) -> Result<Screen, Failure> {
        let name = request.app.as_deref().filter(|name| !name.trim().is_empty());
        // A broken connection ends the target, so the second try needs its own note of it.
        let previous = self.target.as_ref().map(|target| (target.pid, target.name.clone()));
        // Only a name means the same on another machine.
        self.twice_if_interrupted(name.is_some() && request.pid.is_none(), |desktop| {
            let target = match (request.pid, name, &previous) {
                (Some(pid), _, _) => desktop.by_pid(router, pid)?,
                (None, Some(name), _) => desktop.find(router, name)?,
                (None, None, Some((pid, name))) => desktop.aim_at(*pid, name),
                (None, None, None) => {
                    return Err(Failure::refused("no_target", "Name an app or a pid from list_apps to capture."));
                }
            };
            desktop.look(router, target, request.mode)
        })
    }

    fn by_pid(&mut self, router: &mut impl Router, pid: u32) -> Result<Target, Failure> {
        if self.pids_are_stale {
            return Err(Failure::HostChanged("The workspace has moved to another machine".into()));
        }
        let apps = self.apps(router)?;
        let name = apps.iter().find(|app| app.pid == pid).map_or_else(|| format!("pid {pid}"), |app| app.name().into());
        Ok(self.aim_at(pid, &name))
    }

    fn look(&mut self, router: &mut impl Router, mut target: Target, mode: CaptureMode) -> Result<Screen, Failure> {
        let mut notes = Vec::new();
        if mode != CaptureMode::Vision {
            target.tree = Some(self.snapshot(router, target.pid, target.tree.take(), &mut notes)?);
        }
        let picture = match (mode != CaptureMode::Ax).then(|| self.screenshot(router, target.pid)).transpose() {
            Err(Failure::Refused(_, reason)) if mode == CaptureMode::Som => {
                notes.push(format!("There is no screenshot, so go by the elements. {reason}"));
                None
            }
            picture => picture?,
        };
        target.frame = picture.map(|(_, frame)| frame);
        notes.insert(0, coordinates_note(mode, picture.is_some()).into());

        let shown = target.tree.iter().filter(|_| mode != CaptureMode::Vision).flat_map(|tree| &tree.elements);
        let screen = Screen {
            width: target.frame.map_or(0, |frame| frame.image_width),
            height: target.frame.map_or(0, |frame| frame.image_height),
            screenshot: picture.map(|(id, _)| Screenshot::Held(id)),
            elements: shown.map(|control| element(control, target.frame.unwrap_or(Frame::SCREEN))).collect(),
            app: target.name.clone(),
            window_title: String::new(),
            note: notes.join(" "),
        };
        self.target = Some(target);
        Ok(screen)
    }

    fn snapshot(
        &mut self,
        router: &mut impl Router,
        pid: u32,
        known: Option<Tree>,
        notes: &mut Vec<String>,
    ) -> Result<Tree, Failure> {
        #[derive(Deserialize)]
        struct Snapshot {
            #[serde(default)]
            unchanged: bool,
            #[serde(flatten)]
            tree: Tree,
        }
        let arguments = match known.as_ref().filter(|tree| !tree.generation.is_null()) {
            Some(tree) => json!({"pid": pid, "since": tree.generation}),
            None => json!({"pid": pid}),
        };
        let answer = self.call(router, "workspace_computer_snapshot", &arguments)?;
        let Snapshot { unchanged, tree } = answer.body()?;
        let tree = known.filter(|_| unchanged).unwrap_or(tree);
        notes.extend(answer.notes());
        notes.extend(tree.truncated.then(|| "The app cut its list short, so some controls are missing.".into()));
        Ok(tree)
    }

    fn screenshot(&mut self, router: &mut impl Router, pid: u32) -> Result<(u32, Frame), Failure> {
        let answer = self.call(router, "workspace_computer_screenshot", &json!({"pid": pid}))?;
        match (answer.image(), answer.body::<Frame>()?) {
            (Some(image), frame) if frame.is_usable() => Ok((image.id, frame)),
            _ => Err(Failure::refused("no_window", "The router sent no picture of a window.")),
        }
    }
}

fn coordinates_note(mode: CaptureMode, has_picture: bool) -> &'static str {
    match (mode, has_picture) {
        (CaptureMode::Som, true) => "Coordinates are the screenshot's pixels. The element numbers are not drawn on it.",
        (_, true) => "Coordinates are the screenshot's pixels.",
        (_, false) => "Coordinates are the screen's pixels.",
    }
}

fn element(control: &Control, frame: Frame) -> Element {
    let name = control.name.as_deref().unwrap_or_default();
    let label = match &control.value {
        None => name.into(),
        Some(Json::String(text)) if text.is_empty() => name.into(),
        Some(Json::String(text)) => format!("{name} = {text}"),
        Some(value) => format!("{name} = {value}"),
    };
    let bounds = control.area.map_or(NOWHERE, |area| frame.to_picture(area));
    Element { role: control.role.clone().unwrap_or_default(), label, bounds }
}
