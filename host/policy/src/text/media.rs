//! Hermes's gateway turns parts of a reply into attachments: `MEDIA:` tags, bare paths of documents and pictures,
//! and Markdown or HTML images. A plugin may keep those of the original reply, and add none.

use std::collections::HashSet;

/// The endings of the bare paths that Hermes attaches.
const EXTENSIONS: &str = "\
    3gp 7z apk avi bmp bz2 csv doc docx epub flac geojson gif gpx gz htm html ipa jpeg jpg json key kml kmz m2a \
    m4a md mkv mov mp3 mp4 odp ods odt ogg opus pdf png ppt pptx rar rtf svg tar tgz tiff tsv txt wav webm webp \
    xls xlsx xml xz yaml yml zip";

/// A word joiner: it shows as nothing, and none of Hermes's patterns match across it.
const BREAK: char = '\u{2060}';

/// The tools from whose results Hermes attaches files by itself.
const MEDIA_TOOLS: [&str; 3] = ["image_generate", "text_to_speech", "text_to_speech_tool"];

/// A reply or a command's output, in which no attachment works unless `original` had it too.
pub fn disarm_media(new: &str, original: &str) -> String {
    let mut scan = Scan { has_html_image: new.contains("<img"), is_in_image_label: false };
    break_new_units(new, original, |unit| scan.break_attachments(unit))
}

/// The same for a tool's result. The model must be able to use the paths in it, so they stay whole, except for the
/// tools whose results Hermes attaches. An empty name, as a hook that sees no tool data has, could be one of those.
pub fn disarm_result(tool: &str, new: &str, original: &str) -> String {
    if tool.is_empty() || MEDIA_TOOLS.contains(&tool) {
        // Hermes reads these as JSON, in which an escape could hide a path. Only plain ASCII needs breaking.
        let new = (2..8).fold(new.to_owned(), |text, digit| {
            text.replace(&format!(r"\u00{digit}"), &format!(r"\{BREAK}u00{digit}"))
        });
        return disarm_media(&new, original);
    }
    if !new.contains("MEDIA:") {
        return new.to_owned();
    }
    break_new_units(new, original, |unit| unit.replace("MEDIA:", &format!("MEDIA{BREAK}:")))
}

fn break_new_units(new: &str, original: &str, mut break_unit: impl FnMut(&str) -> String) -> String {
    // Hermes attaches nothing from code or quotations, so a plugin must not lift a path out of them.
    let live = original.split('`').step_by(2).collect::<Vec<_>>().join("`");
    let live = live.lines().filter(|line| !line.trim_start().starts_with('>')).collect::<Vec<_>>().join("\n");
    let known: HashSet<_> = units(&live).map(str::trim_end).collect();
    let mut disarmed = String::with_capacity(new.len());
    for unit in units(new) {
        let broken = break_unit(unit);
        disarmed.push_str(if known.contains(unit.trim_end()) { unit } else { &broken });
    }
    disarmed
}

/// The pieces that are kept or broken as a whole: words with their trailing space. A tag's path may hold spaces or
/// be on a later line, so a tag's piece runs on to a known ending or the end of its path's line.
fn units(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (mut length, mut is_in_tag, mut awaits_path) = (0, false, false);
        for word in text.split_inclusive(char::is_whitespace) {
            length += word.len();
            let folded: String = word.trim_end().chars().map(fold).collect();
            is_in_tag |= folded.contains("media:");
            awaits_path = folded.ends_with("media:") || (awaits_path && folded.is_empty());
            let is_complete = folded.rsplit_once('.').is_some_and(|(_, ending)| is_extension(ending));
            if !is_in_tag || is_complete || (word.ends_with('\n') && !awaits_path) {
                break;
            }
        }
        let unit;
        (unit, text) = text.split_at(length);
        Some(unit).filter(|unit| !unit.is_empty())
    })
}

struct Scan {
    has_html_image: bool,
    is_in_image_label: bool,
}

impl Scan {
    fn break_attachments(&mut self, unit: &str) -> String {
        let folded: Vec<char> = unit.chars().map(fold).collect();
        let mut broken = String::with_capacity(unit.len());
        let mut is_in_path = false;
        for (index, c) in unit.chars().enumerate() {
            let (before, after) = (&folded[..index], &folded[index + 1..]);
            let follows = |text: &str| before.iter().rev().copied().take(text.len()).eq(text.chars().rev());
            let precedes = |text: &str| after.iter().copied().take(text.len()).eq(text.chars());
            let is_trigger = match c {
                ':' => follows("media"),
                // Hermes deletes these directives before it looks for tags, which could join a tag's halves.
                '[' => follows("[") && (precedes("as_document") || precedes("audio_as_voice")),
                ']' => self.is_in_image_label && precedes("("),
                '=' => self.has_html_image && follows("src"),
                '.' => is_in_path && is_extension(&after.iter().take_while(|c| is_word(**c)).collect::<String>()),
                _ => false,
            };
            match c {
                '[' if follows("!") => self.is_in_image_label = true,
                ']' => self.is_in_image_label = false,
                // Within a URL or a relative path, every slash follows one of these.
                '/' => is_in_path |= !before.last().is_some_and(|c| is_word(*c) || "/:.".contains(*c)),
                _ => is_in_path &= !c.is_whitespace(),
            }
            // The break goes inside the two characters `](`, and before any other trigger.
            match (is_trigger, c) {
                (true, ']') => broken.extend([c, BREAK]),
                (true, _) => broken.extend([BREAK, c]),
                (false, _) => broken.push(c),
            }
        }
        broken
    }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_extension(ending: &str) -> bool {
    EXTENSIONS.split_whitespace().any(|extension| extension == ending)
}

/// Python's case-blind matching also takes `ı` and `İ` for `i`, and `ſ` for `s`.
fn fold(c: char) -> char {
    c.to_uppercase().flat_map(char::to_lowercase).next().unwrap_or(c)
}
