//! The dependencies that a Python script declares in its opening comment (PEP 723), which `uv run` installs.

use super::Arg;

/// Each item of the block's `dependencies`. One that holds a shell expansion is unknown.
pub(super) fn script_dependencies(script: &str) -> Vec<Arg> {
    let block = script.lines().map(str::trim_end).skip_while(|line| *line != "# /// script").skip(1);
    let lines = block.take_while(|line| *line != "# ///").map_while(|line| line.strip_prefix('#')).map(str::trim_start);
    let mut items = Vec::new();
    for mut line in lines.skip_while(|line| line.split('=').next().map(str::trim_end) != Some("dependencies")) {
        while let Some(at) = line.find(['"', '\'', '#', ']']) {
            let (mark, rest) = line[at..].split_at(1);
            match (mark, rest.split_once(mark)) {
                ("]", _) => return items,
                ("#", _) | (_, None) => break,
                (_, Some((item, rest))) => {
                    items.push(Arg { text: item.into(), known: !item.contains(['$', '`']) });
                    line = rest;
                }
            }
        }
    }
    items
}
