//! `.ai-memory.toml`, read as the server's own clients read it: line by line, without regard to tables.

/// The keys and values of one marker.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marker {
    values: Vec<(String, String)>,
    capture_only: bool,
}

impl Marker {
    /// The marker that applies, of those from the working folder upward. Markers never merge.
    pub fn nearest<'a>(files: impl IntoIterator<Item = &'a [u8]>) -> Option<Self> {
        files.into_iter().map(|bytes| Self::parse(&String::from_utf8_lossy(bytes))).find(|marker| !marker.capture_only)
    }

    /// Reads a marker. A line that makes no sense is ignored.
    pub fn parse(text: &str) -> Self {
        let mut values = Vec::new();
        let (mut has_capture, mut in_capture) = (false, false);
        for line in text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.starts_with('#')) {
            if line.starts_with('[') {
                in_capture = line.starts_with("[capture]");
                has_capture |= in_capture;
            } else if let Some((key, value)) = line.split_once('=').map(|(key, value)| (key.trim(), value.trim()))
                && !(in_capture && key == "ignore_paths")
                && key.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
            {
                values.push((key.into(), unquote(value).into()));
            }
        }
        Self { capture_only: has_capture && values.is_empty(), values }
    }

    /// The key's first value.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.values.iter().find(|(name, value)| name == key && !value.is_empty()).map(|(_, value)| value.as_str())
    }

    /// The key's first value, as a switch.
    pub fn flag(&self, key: &str) -> Option<bool> {
        match self.text(key)?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }
}

fn unquote(value: &str) -> &str {
    let (rest, end) = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => (&value[1..], quote),
        _ => (value, '#'),
    };
    rest.split(end).next().unwrap_or_default().trim()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_first_value_wins_whatever_its_table() {
        let marker =
            Marker::parse("# project = \"no\"\n[x]\nproject = \"a#b\" # yes\nproject = \"c\"\nmax_chars=20 # n");
        assert_eq!((marker.text("project"), marker.text("max_chars")), (Some("a#b"), Some("20")));
        assert_eq!(marker.text("workspace"), None);
    }

    #[test]
    fn only_a_marker_about_capture_alone_is_skipped() {
        let nearest = |first: &str| Marker::nearest([first.as_bytes(), b"project = \"outer\""]).unwrap();
        assert_eq!(nearest("[capture]\nignore_paths = [\n  \"a=b/**\",\n]").text("project"), Some("outer"));
        assert_eq!(nearest("[briefing]\ninject_on_session_start = true").text("project"), None);
        assert_eq!(nearest("[capture]\nproject = \"inner\"").text("project"), Some("inner"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn how_the_file_was_saved_makes_no_difference(
            name in "[a-z0-9][a-z0-9._-]{0,20}",
            (bom, space, quote, end) in ("\u{feff}?", "[ \t]{0,2}", "[\"']?", "(\r?\n){1,2}"),
            rest in "\\PC*",
        ) {
            let marker = Marker::parse(&format!("{bom}{space}project{space}={space}{quote}{name}{quote}{end}{rest}"));
            prop_assert_eq!(marker.text("project"), Some(name.as_str()));
        }
    }
}
