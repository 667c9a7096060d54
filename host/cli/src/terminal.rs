//! Talking to the operator. Colour appears on a terminal only, and all text is escaped on its way out.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use hermes_wasm_policy::text::{escape_line, escape_text, is_hidden};
use indicatif::ProgressBar;
use serde::Serialize;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Prints text that is already escaped, and may be styled. A reader that has gone away is no error.
pub fn print(text: impl Display) {
    let _ = write!(anstream::stdout(), "{text}");
}

/// Prints one line.
pub fn say(text: impl Display) {
    print(format_args!("{}\n", escape_line(&text.to_string())));
}

/// Prints one line that starts with a styled word.
pub fn labelled(style: Style, label: &str, text: impl Display) {
    print(format_args!("{} {}\n", paint(style, label), escape_line(&text.to_string())));
}

/// Escapes text, and styles it.
pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", escape_line(text))
}

/// Prints rows in aligned columns. On a terminal, the last column wraps within itself.
pub fn table(rows: &[Vec<(Style, String)>]) {
    const GAP: usize = 2;
    const NARROWEST_WRAP: usize = 24;
    let width = |text: &str| textwrap::core::display_width(&escape_line(text));
    let widest = |column: usize| rows.iter().filter_map(|row| Some(width(&row.get(column)?.1))).max().unwrap_or(0);
    for ((last_style, last), cells) in rows.iter().filter_map(|row| row.split_last()) {
        let (mut start, mut indent) = (String::new(), 0);
        for (column, (style, text)) in cells.iter().enumerate() {
            start += &(paint(*style, text) + &" ".repeat(widest(column) - width(text) + GAP));
            indent += widest(column) + GAP;
        }
        let room = io::stdout().is_terminal().then(|| textwrap::termwidth().saturating_sub(indent));
        let room = room.filter(|room| *room >= NARROWEST_WRAP).unwrap_or(usize::MAX);
        let last = escape_line(last);
        let lines = textwrap::wrap(&last, room).into_iter().filter(|line| !line.is_empty());
        let lines: Vec<_> = lines.map(|line| format!("{last_style}{line}{last_style:#}")).collect();
        print(format_args!("{}\n", (start + &lines.join(&format!("\n{:indent$}", ""))).trim_end()));
    }
}

/// Prints a value as one line of JSON.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(json_line(value)? + "\n");
    Ok(())
}

/// JSON in which the characters that a terminal would act on are escaped too.
pub fn json_line(value: &impl Serialize) -> Result<String> {
    let escape = |c: char| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect();
    Ok(serde_json::to_string(value)?.chars().map(|c| if is_hidden(c) { escape(c) } else { c.to_string() }).collect())
}

/// Reports a failure with all of its causes.
pub fn error(error: &anyhow::Error) {
    let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {}", escape_text(&format!("{error:#}")));
}

/// Reports a problem that does not stop the command.
pub fn warn(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{CAUTION}warning:{CAUTION:#} {}", escape_line(&text.to_string()));
}

/// Whether somebody is there to answer a question.
pub fn is_attended() -> bool {
    io::stdin().is_terminal()
}

/// Asks for one line.
pub fn ask(question: &str) -> Result<String> {
    write!(anstream::stderr(), "{} ", paint(BOLD, question))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().to_owned())
}

/// Asks for one line without showing it.
pub fn ask_secret(question: &str) -> Result<String> {
    rpassword::prompt_password(format!("{} ", escape_line(question)))
        .context("cannot ask on this terminal. Pipe the value in")
}

/// Asks a question, to which anything but a plain yes means no.
pub fn confirm(question: &str) -> Result<bool> {
    Ok(matches!(ask(&format!("{question} [y/N]"))?.to_lowercase().as_str(), "y" | "yes"))
}

/// Shows a spinner, on a terminal, for as long as `work` takes.
pub fn while_showing<T>(message: String, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_message(escape_line(&message));
    spinner.enable_steady_tick(Duration::from_millis(80));
    let outcome = work();
    spinner.finish_and_clear();
    outcome
}
