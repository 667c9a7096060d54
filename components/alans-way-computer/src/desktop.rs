//! What one session knows of the desktop, and when that stops being true.

use hermes_plugin::{Json, json};
use serde::{Deserialize, Serialize};

use crate::geometry::{Area, Frame};
use crate::router::{Answer, Failure, Router};

/// One Hermes session's view of the desktop.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Desktop {
    host: Option<String>,
    /// Whether the pids that the model last saw may be another machine's.
    pub(crate) pids_are_stale: bool,
    pub(crate) target: Option<Target>,
}

/// The app that input goes to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Target {
    pub pid: u32,
    pub name: String,
    /// What the model's element numbers refer to.
    pub tree: Option<Tree>,
    /// What its coordinates refer to. Without a screenshot they are the screen's.
    pub frame: Option<Frame>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tree {
    pub generation: Json,
    pub elements: Vec<Control>,
    pub truncated: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Control {
    #[serde(rename = "ref")]
    pub reference: Json,
    pub role: Option<String>,
    pub name: Option<String>,
    pub value: Option<Json>,
    #[serde(flatten)]
    pub area: Option<Area>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct App {
    pub pid: u32,
    name: Option<String>,
    bundle_id: Option<String>,
    frontmost: Option<bool>,
}

impl App {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    fn bundle_id(&self) -> &str {
        self.bundle_id.as_deref().unwrap_or_default()
    }
}

impl Desktop {
    /// The running apps of whichever machine answers.
    pub fn list_apps_through(&mut self, router: &mut impl Router) -> Result<Vec<Json>, Failure> {
        let apps = self.twice_if_interrupted(true, |desktop| desktop.apps(router))?;
        self.pids_are_stale = false;
        let listed = |app: &App| json!({"name": app.name(), "bundle_id": app.bundle_id(), "pid": app.pid, "frontmost": app.frontmost == Some(true)});
        Ok(apps.iter().map(listed).collect())
    }

    /// Runs a read, and once more if the connection broke or, where `any_host` will do, the machine changed.
    pub(crate) fn twice_if_interrupted<T>(
        &mut self,
        any_host: bool,
        mut read: impl FnMut(&mut Self) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let first = match read(self) {
            Err(Failure::HostChanged(_)) if any_host => return read(self),
            Err(failure) if failure.is_of_connection() => failure,
            other => return other,
        };
        match read(self) {
            // The router came back on the other machine, and that answer was set aside.
            Err(Failure::HostChanged(_)) if any_host => read(self),
            // The first cause says more: after a hang there is little time left for the second try.
            Err(second) if second.is_of_connection() && matches!(first, Failure::Lost(_)) => Err(first),
            second => second,
        }
    }

    /// Makes one call. A broken connection or another machine ends the target.
    pub(crate) fn call(&mut self, router: &mut impl Router, tool: &str, arguments: &Json) -> Result<Answer, Failure> {
        let answer = router(tool, arguments).map_err(Failure::from).map(Answer::new).and_then(|answer| {
            if let Some(host) = answer.host()
                && let Some(before) = self.host.replace(host.into()).filter(|before| before != host)
            {
                self.pids_are_stale = true;
                return Err(Failure::HostChanged(format!("The workspace moved from {before} to {host}")));
            }
            answer.failure().map_or(Ok(answer), Err)
        });
        if answer.as_ref().is_err_and(|failure| !matches!(failure, Failure::Refused(..))) {
            self.target = None;
        }
        answer
    }

    pub(crate) fn apps(&mut self, router: &mut impl Router) -> Result<Vec<App>, Failure> {
        #[derive(Deserialize)]
        struct Listing {
            apps: Vec<App>,
        }
        Ok(self.call(router, "workspace_computer_apps", &json!({}))?.body::<Listing>()?.apps)
    }

    /// The one app whose name or bundle id is `wanted`, or else contains it.
    pub(crate) fn find(&mut self, router: &mut impl Router, wanted: &str) -> Result<Target, Failure> {
        let (apps, lowered) = (self.apps(router)?, wanted.trim().to_lowercase());
        let matching = |fits: &dyn Fn(String) -> bool| -> Vec<&App> {
            apps.iter().filter(|app| fits(app.name().to_lowercase()) || fits(app.bundle_id().to_lowercase())).collect()
        };
        let exact = matching(&|name| name == lowered);
        // Hermes follows an input with a capture by name, which must not fail for a second app of that name.
        let current = exact.iter().find(|app| self.target.as_ref().is_some_and(|target| target.pid == app.pid));
        let hits = match current {
            Some(app) => vec![*app],
            None if exact.is_empty() => matching(&|name| name.contains(&lowered)),
            None => exact,
        };
        let named = |app: &App| format!("{} (pid {})", app.name(), app.pid);
        let (problem, candidates): (_, Vec<_>) = match hits[..] {
            [app] => return Ok(self.aim_at(app.pid, app.name())),
            [] => ("No running app matches", apps.iter().map(named).collect()),
            _ => ("Several apps match", hits.into_iter().map(named).collect()),
        };
        Err(Failure::refused("not_found", format!("{problem} {wanted:?}. There are: {}.", candidates.join(", "))))
    }

    /// A target for that app, with what is already known of it.
    pub(crate) fn aim_at(&self, pid: u32, name: &str) -> Target {
        let known = self.target.as_ref().filter(|target| target.pid == pid && target.name == name);
        known.cloned().unwrap_or_else(|| Target { pid, name: name.into(), ..Target::default() })
    }
}
