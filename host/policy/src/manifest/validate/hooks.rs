//! Hooks and providers ask only for classes and effects that they have.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::{Checked, Fault, check_count, check_word, require};
use crate::data::{DataClass, Effect, HOOKS, HookSpec, MEMORY_METHODS};
use crate::manifest::{Hook, Manifest, SettingType, ToolFilter};

/// The host cannot withhold either from a computer-use provider, so its manifest must own up to both.
const COMPUTER_USE: [DataClass; 2] = [DataClass::Screen, DataClass::ToolArgs];

pub(super) fn check(manifest: &Manifest) -> Checked {
    if let Some(class) = manifest.sees.iter().find(|class| !class.is_context()) {
        let message = format!("{class} belongs under a hook or provider; the top level takes {}", context_classes());
        return Err(Fault::new("sees", message));
    }
    for (name, hook) in &manifest.hooks {
        let key = format!("hooks.{name}");
        let Some(spec) = HookSpec::named(name) else {
            let known = list(HOOKS.iter().map(|spec| spec.name));
            return Err(Fault::new(key, format!("no such hook can be granted; these can: {known}")));
        };
        check_classes(&key, &hook.sees, &spec.classes())?;
        check_effects(&key, &hook.may, spec.effects())?;
        check_filters(manifest, &key, hook, spec)?;
        let can_be_raw = spec.is_event && hook.may.is_empty();
        require!(!hook.raw || can_be_raw, "{key}.raw", "only a hook that would go to `events` can be raw");
    }
    if let Some(memory) = &manifest.memory {
        let fields = MEMORY_METHODS.iter().flat_map(|method| method.fields);
        check_classes(
            "memory",
            &memory.sees,
            &fields.map(|(class, _)| *class).filter(|class| !class.is_context()).collect(),
        )?;
        check_effects("memory", &memory.may, &[Effect::AddContext])?;
    }
    if let Some(provider) = &manifest.computer_use {
        check_classes("computer_use", &provider.sees, &COMPUTER_USE.into())?;
        let is_complete = COMPUTER_USE.iter().all(|class| provider.sees.contains(class));
        require!(
            is_complete,
            "computer_use.sees",
            "a provider always sees both \"screen\" and \"tool-args\"; list them"
        );
        check_effects("computer_use", &provider.may, &[])?;
    }
    Ok(())
}

fn check_classes(key: &str, asked: &BTreeSet<DataClass>, offered: &BTreeSet<DataClass>) -> Checked {
    match asked.iter().find(|class| !class.is_context() && !offered.contains(class)) {
        Some(class) => Err(Fault::new(
            format!("{key}.sees"),
            format!("it has no {class}; it has {}, and as context {}", list(offered), context_classes()),
        )),
        None => Ok(()),
    }
}

fn check_effects(key: &str, asked: &BTreeSet<Effect>, offered: &[Effect]) -> Checked {
    let Some(effect) = asked.iter().find(|effect| !offered.contains(effect)) else { return Ok(()) };
    let hooks = list(HOOKS.iter().filter(|spec| spec.effects().contains(effect)).map(|spec| spec.name));
    Err(Fault::new(format!("{key}.may"), format!("it cannot {effect}; that is for {hooks}")))
}

fn check_filters(manifest: &Manifest, key: &str, hook: &Hook, spec: &HookSpec) -> Checked {
    match &hook.tools {
        None => require!(!spec.is_per_tool, "{key}.tools", "a tool hook names its tools, as [\"terminal\"] or [\"*\"]"),
        Some(_) if !spec.is_per_tool => {
            return Err(Fault::new(format!("{key}.tools"), "this hook is not filtered by tool"));
        }
        Some(ToolFilter::Globs(globs)) => check_list(&format!("{key}.tools"), globs.iter(), "_-.*")?,
        Some(ToolFilter::Setting { setting }) => {
            let is_list = manifest.settings.get(setting).is_some_and(|setting| setting.kind == SettingType::List);
            require!(is_list, "{key}.tools", "it needs [settings.{setting}] with type = \"list\"");
        }
    }
    if let Some(arguments) = &hook.arguments {
        let has_arguments = spec.is_per_tool && hook.sees.contains(&DataClass::ToolArgs);
        require!(has_arguments, "{key}.arguments", "it needs a tool hook with sees = [\"tool-args\"]");
        check_list(&format!("{key}.arguments"), arguments.iter(), "_-.$")?;
    }
    if let Some(rewrites) = &hook.rewrites {
        require!(hook.may.contains(&Effect::RewriteArgs), "{key}.rewrites", "it needs may = [\"rewrite-args\"]");
        check_list(&format!("{key}.rewrites"), rewrites.iter(), "_-.$")?;
    }
    Ok(())
}

fn check_list<'a>(key: &str, mut words: impl ExactSizeIterator<Item = &'a String>, signs: &str) -> Checked {
    require!(words.len() > 0, "{key}", "it is empty, which would mean none");
    check_count(key, words.len())?;
    words.try_for_each(|word| check_word(key, word, signs))
}

fn context_classes() -> String {
    list(DataClass::ALL.iter().filter(|class| class.is_context()))
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
