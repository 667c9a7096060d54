//! Server-sent events, with limits. Between events it holds no memory.

use std::mem::take;

const LINE_BYTES: usize = 1 << 20;
const EVENT_BYTES: usize = 4 << 20;

/// One event.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Event {
    /// Its `event:` field.
    pub name: String,
    /// Its `data:` lines, each with a newline.
    pub data: String,
}

/// Turns a stream's bytes into events, and skips any that passes a limit.
#[derive(Default)]
pub struct Parser {
    line: Vec<u8>,
    event: Event,
    too_large: bool,
    after_return: bool,
}

impl Parser {
    /// The events that `bytes` complete.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        for &byte in bytes {
            match byte {
                b'\n' if self.after_return => {}
                b'\n' | b'\r' => events.extend(self.end_line()),
                _ if self.line.len() < LINE_BYTES => self.line.push(byte),
                _ => self.too_large = true,
            }
            self.after_return = byte == b'\r';
        }
        events
    }

    fn end_line(&mut self) -> Option<Event> {
        let line = take(&mut self.line);
        if line.is_empty() {
            let (event, too_large) = (take(&mut self.event), take(&mut self.too_large));
            return (!too_large && !event.data.is_empty()).then_some(event);
        }
        let line = String::from_utf8_lossy(&line);
        let (field, value) = line.trim_start_matches('\u{feff}').split_once(':')?;
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            "event" => self.event.name = value.into(),
            "data" if self.event.data.len() + value.len() > EVENT_BYTES => self.too_large = true,
            "data" => self.event.data.extend([value, "\n"]),
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_oversized_event_is_skipped_and_the_next_is_read() {
        let line = |bytes| format!("data: {}\n", "x".repeat(bytes));
        for event in [line(LINE_BYTES), line(LINE_BYTES - 10).repeat(5)] {
            let events = Parser::default().feed(format!("{event}\ndata: next\n\n").as_bytes());
            assert_eq!(events, [Event { name: String::new(), data: "next\n".into() }]);
        }
    }

    proptest! {
        #![proptest_config(crate::protocol::seeded())]

        #[test]
        fn neither_line_ends_nor_chunks_matter(
            sent in prop::collection::vec(("[a-z.]*", "[^\r\n]*", "[^\r\n]*"), 0..5),
            end in "\n|\r|\r\n",
            size in 1..40usize,
        ) {
            let lines = sent.iter().map(|(name, a, b)| format!("event: {name}\n: keepalive\ndata: {a}\ndata: {b}\n\n"));
            let stream = format!("\u{feff}{}retry: 3000\n\n", lines.collect::<String>()).replace('\n', &end);
            let mut parser = Parser::default();
            let events: Vec<_> = stream.as_bytes().chunks(size).flat_map(|chunk| parser.feed(chunk)).collect();
            let expected = sent.into_iter().map(|(name, a, b)| Event { name, data: format!("{a}\n{b}\n") });
            prop_assert_eq!(events, expected.collect::<Vec<_>>());
        }
    }
}
