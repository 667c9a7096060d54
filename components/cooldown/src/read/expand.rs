//! Turns a word into arguments, and reads the commands that its substitutions run.

use super::walk::Walker;
use super::{Arg, Stream};
use crate::shell::{self, Piece, Segment};

/// The arguments that a word has given so far.
#[derive(Default)]
struct Fields {
    args: Vec<Arg>,
    /// The next text continues the last argument.
    open: bool,
}

impl Fields {
    fn push(&mut self, text: &str, known: bool) {
        match self.args.last_mut().filter(|_| self.open) {
            Some(last) => {
                last.text.push_str(text);
                last.known &= known;
            }
            None => self.args.push(Arg { text: text.to_owned(), known }),
        }
        self.open = true;
    }

    fn push_value(&mut self, value: &str, split: bool) {
        if !split {
            return self.push(value, true);
        }
        for (position, part) in value.split([' ', '\t', '\n']).enumerate() {
            self.open &= position == 0;
            if !part.is_empty() {
                self.push(part, true);
            }
        }
    }
}

impl Walker<'_> {
    /// The arguments that a word in a command stands for.
    pub fn fields(&mut self, word: &str) -> Vec<Arg> {
        if !word.contains('{') || self.reader.stopped {
            return self.expand(word, true);
        }
        match shell::expand_braces(word) {
            Ok(words) => words.iter().flat_map(|word| self.expand(word, true)).collect(),
            Err(problem) => {
                self.reader.fail(problem);
                Vec::new()
            }
        }
    }

    /// A word where the shell does not split: an assignment's value, a file name, a here-string.
    pub fn text(&mut self, word: &str) -> Arg {
        let mut args = self.expand(word, false);
        if args.len() == 1 { args.remove(0) } else { Arg::join(&args, " ") }
    }

    fn expand(&mut self, word: &str, split: bool) -> Vec<Arg> {
        let mut fields = Fields::default();
        let pieces = self.pieces;
        if self.reader.spend(word.len()) {
            for segment in shell::segments(word) {
                match segment {
                    Segment::Plain(text) => fields.push(text, true),
                    Segment::Piece(number) => {
                        pieces.get(number).into_iter().for_each(|p| self.piece(p, split, &mut fields))
                    }
                }
            }
        }
        fields.args
    }

    fn piece(&mut self, piece: &Piece, split: bool, fields: &mut Fields) {
        let (value, source, split) = match piece {
            Piece::Text(text) => {
                if self.reader.spend(text.len()) {
                    fields.push(text, true);
                }
                return;
            }
            Piece::Quoted(inner) => {
                fields.push("", true);
                return inner.iter().for_each(|piece| self.piece(piece, false, fields));
            }
            Piece::Opaque { inner, source } => {
                self.reader.nested(|reader| {
                    let mut walker = Walker { reader, pieces: self.pieces };
                    inner.iter().for_each(|piece| walker.piece(piece, false, &mut Fields::default()));
                });
                (None, source, split)
            }
            Piece::Variable { name, array, source } => (self.variable(name), source, split || *array),
            Piece::Commands { flat, as_file: true, source } => {
                let output = self.flat(flat, None);
                self.reader.write_file(source, output, false);
                (None, source, split)
            }
            Piece::Commands { flat, source, .. } => {
                let output = self.flat(flat, None);
                (self.substituted(output), source, split)
            }
            Piece::Backquoted { script, source } => {
                let output = self.reader.script(script, None);
                (self.substituted(output), source, split)
            }
        };
        // Splitting can make an argument of every other byte.
        let cost = value.as_ref().map_or(source.len(), |value| value.len() * if split { 32 } else { 1 });
        match value {
            _ if !self.reader.spend(cost) => {}
            Some(value) => fields.push_value(&value, split),
            None => fields.push(source, false),
        }
    }

    fn variable(&mut self, name: &str) -> Option<String> {
        let variable = self.reader.variables.get(name)?;
        let value = Some(variable.value.clone());
        let certain = variable.certain;
        self.reader.spend(variable.value.len());
        if certain { value } else { self.reader.guess(value) }
    }

    fn substituted(&mut self, output: Stream) -> Option<String> {
        let output = output.filter(|output| output.known);
        self.reader.guess(output).map(|output| output.text.trim_end_matches('\n').to_owned())
    }
}
