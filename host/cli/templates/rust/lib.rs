use hermes_plugin::{Context, Json, Part, Result, http, json, settings};

hermes_plugin::export!(tools: stars);

fn stars(_tool: &str, args: Json) -> Result<Vec<Part>> {
    let segment = |key| args[key].as_str().map(http::encode).with_context(|| format!("{key} is missing"));
    let url = format!("{}/repos/{}/{}", settings::get::<String>("api_url")?, segment("owner")?, segment("repo")?);
    let repo: Json = http::get(url).send()?.success()?.json()?;
    Ok(Part::only(json!({"stars": repo["stargazers_count"]})))
}
