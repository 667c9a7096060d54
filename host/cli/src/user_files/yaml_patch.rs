//! Makes a YAML text say new values, touching only the nodes that differ.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};
use yaml_edit::{Document, Mapping, Sequence, YamlFile, YamlNode};

use crate::yaml;

type Object = Map<String, Value>;

/// `text`, which says `before`, changed to say `after`. A second parser checks that it says exactly that.
pub fn patch(text: &str, before: &Object, after: &Object) -> Result<String> {
    let file = YamlFile::from_str(text).ok().context("its layout is not understood")?;
    let root = file.ensure_document().as_mapping().context("its top level is not a plain mapping")?;
    patch_mapping(&root, before, after)?;
    let patched = file.to_string();
    let is_exact = yaml::parse(&patched).is_ok_and(|values| values.as_object() == Some(after));
    ensure!(is_exact, "the edit would change other values too, as happens where an anchor or a merge key shares them");
    Ok(patched)
}

fn patch_mapping(mapping: &Mapping, before: &Object, after: &Object) -> Result<()> {
    for (key, new) in after.iter().filter(|(key, new)| before.get(*key) != Some(new)) {
        match (before.get(key), new, mapping.get(key.as_str())) {
            (Some(Value::Object(old)), Value::Object(new), Some(YamlNode::Mapping(child))) if !old.is_empty() => {
                patch_mapping(&child, old, new)?;
            }
            (Some(Value::Array(old)), Value::Array(new), Some(YamlNode::Sequence(child))) => {
                patch_sequence(&child, old, new)?;
            }
            _ => replace(mapping, key, new)?,
        }
    }
    for key in before.keys().filter(|key| !after.contains_key(*key)) {
        while mapping.remove(key.as_str()).is_some() {}
    }
    Ok(())
}

/// Items that stay keep their comments.
fn patch_sequence(sequence: &Sequence, before: &[Value], after: &[Value]) -> Result<()> {
    let mut kept = 0;
    for item in before {
        if after.get(kept) == Some(item) {
            kept += 1;
        } else {
            sequence.remove(kept);
        }
    }
    for item in &after[kept..] {
        sequence.push(node(item)?);
    }
    Ok(())
}

fn replace(mapping: &Mapping, key: &str, value: &Value) -> Result<()> {
    let written_key = node(&key.into())?;
    match value {
        Value::Object(entries) if !entries.is_empty() => {
            mapping.set(written_key, Mapping::new_pending_block());
            patch_mapping(&mapping.get_mapping(key).context("a mapping cannot be added")?, &Object::new(), entries)
        }
        Value::Array(items) if !items.is_empty() => {
            mapping.set(written_key, Sequence::new_pending_block());
            patch_sequence(&mapping.get_sequence(key).context("a list cannot be added")?, &[], items)
        }
        _ => {
            mapping.set(written_key, node(value)?);
            Ok(())
        }
    }
}

fn node(value: &Value) -> Result<YamlNode> {
    let holder = Document::from_str(&format!("value: {}", yaml::inline(value)));
    holder.ok().and_then(|holder| holder.get("value")).context("a value cannot be written as YAML")
}
