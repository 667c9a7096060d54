//! The model's tools.

use hermes_plugin::{Context, Json, Part, Result, bail, ensure, json};

use super::server::{self, READ_TIMEOUT};
use super::session::{self, Session};

const DEFAULT_RESULTS: i64 = 5;
const MAX_RESULTS: i64 = 100;

pub fn call(tool: &str, arguments: Json) -> Result<Vec<Part>> {
    let text = |name: &str| arguments[name].as_str().with_context(|| format!("{name} is required, as a string"));
    server::ensure_not_paused()?;
    match tool {
        "ai_memory_search" => {
            let limit = arguments["max_results"].as_i64().unwrap_or(DEFAULT_RESULTS).clamp(1, MAX_RESULTS);
            let hits = server::search(text("query")?, limit as usize, &Session::current()?.scope, READ_TIMEOUT)?;
            Ok(Part::only(json!({"ok": true, "results": hits})))
        }
        "ai_memory_write" => {
            ensure!(session::is_primary(), "cron jobs and subagents cannot write to long-term memory");
            let (path, body) = (text("path")?, text("body")?);
            let tags = <Option<Vec<&str>> as serde::Deserialize>::deserialize(&arguments["tags"]);
            let tags = tags.context("tags must be a list of strings")?.unwrap_or_default();
            server::write_page(&Session::current()?.scope, path, body, &tags)?;
            Ok(Part::only(json!({"ok": true, "written": path})))
        }
        "ai_memory_status" => Ok(Part::only(server::status()?)),
        _ => bail!("there is no tool {tool}"),
    }
}
