//! What `echo`, `printf`, `cat` and `tee` print, so that text on its way to a shell or an installer can be followed.

use super::{Arg, Reader, Stream};
use crate::escapes::unescape;
use crate::text::quote;

fn same_file(path: &str) -> &str {
    path.trim_start_matches("./")
}

fn is_standard_input(path: &str) -> bool {
    matches!(path, "-" | "/dev/stdin" | "/dev/fd/0")
}

impl Reader {
    pub(super) fn write_file(&mut self, path: &str, content: Stream, append: bool) {
        let old = self.files.remove(same_file(path)).filter(|_| append);
        let content = match (old, content) {
            (Some(old), Some(new)) => Some(Arg::join(&[old, new], "")),
            (old, new) => old.or(new),
        };
        if let Some(content) = content.filter(|content| path != "/dev/null" && self.spend(content.text.len())) {
            self.files.insert(same_file(path).to_owned(), content);
        }
    }

    /// The text of a file that the command itself wrote, or of its standard input.
    pub(super) fn file(&mut self, path: &str, input: &Stream) -> Stream {
        let content = if is_standard_input(path) { input.as_ref() } else { self.files.get(same_file(path)) };
        let content = content.filter(|_| !self.stopped).cloned();
        content.filter(|content| self.spend(content.text.len()))
    }

    /// A file's text or, in its place, its name.
    pub(super) fn file_or_name(&mut self, path: &str) -> Arg {
        self.file(path, &None).unwrap_or_else(|| Arg::unknown(quote(path) + "\n"))
    }

    /// What the command prints, if it is one of those that only pass text on.
    pub(super) fn printed(&mut self, program: &str, args: &[Arg], input: Stream) -> Stream {
        let options = args.iter().take_while(|arg| arg.text.len() > 1 && arg.text.starts_with('-')).count();
        let (options, operands) = args.split_at(options);
        let has = |letter| options.iter().any(|option| option.text.contains(letter));
        match program {
            // Whether `echo` reads escapes varies by shell.
            "echo" => {
                let line = Arg::join(operands, " ");
                Some(line.part(unescape(&line.text) + if has('n') { "" } else { "\n" }))
            }
            "printf" => self.printf(operands),
            "cat" if operands.is_empty() => input,
            "cat" => {
                let texts: Vec<Arg> = (operands.iter().map(|path| &path.text))
                    .filter_map(|path| {
                        if is_standard_input(path) { self.file(path, &input) } else { Some(self.file_or_name(path)) }
                    })
                    .collect();
                Some(Arg::join(&texts, ""))
            }
            "tee" => {
                for path in operands {
                    let content = self.file("-", &input);
                    self.write_file(&path.text, content, has('a'));
                }
                input
            }
            _ => None,
        }
    }

    fn printf(&mut self, args: &[Arg]) -> Stream {
        let (format, values) = args.split_first()?;
        let format = unescape(&format.text).replace("%b", "%s");
        let mut values = values.iter();
        let mut text = String::new();
        while self.spend(format.len()) {
            for (position, part) in format.split("%s").enumerate() {
                text.extend((position > 0).then(|| values.next()).flatten().map(|value| value.text.as_str()));
                text.push_str(part);
            }
            if values.len() == 0 || !format.contains("%s") {
                return Some(Arg { text, known: args.iter().all(|arg| arg.known) });
            }
        }
        None
    }
}
