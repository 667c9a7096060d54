//! Replaces each quoted string, expansion and heredoc body with a numbered placeholder.

use std::borrow::Cow;
use std::fmt::Write;

use crate::escapes::unescape;
use crate::limits::{MAX_CODE_BYTES, MAX_DEPTH, Unreadable};

/// Stands on both sides of a piece's number in flat text.
const MARK: char = '\x01';
/// More pieces than this in one script would use more memory than any real command needs.
const MAX_PIECES: usize = 200_000;

/// A part of a word that is not plain text. `source` is the part as it was typed.
#[derive(Debug)]
pub enum Piece<'a> {
    /// Quoted or escaped text.
    Text(Cow<'a, str>),
    /// A double-quoted string or a heredoc body.
    Quoted(Vec<Piece<'a>>),
    /// `$name`, `${name}`, or with `array`, `${name[@]}`.
    Variable { name: &'a str, array: bool, source: &'a str },
    /// `$(…)` or, with `as_file`, `<(…)`.
    Commands { flat: String, as_file: bool, source: &'a str },
    /// `` `…` ``, whose script is only known once its escapes are gone.
    Backquoted { script: String, source: &'a str },
    /// Any other expansion, with the pieces inside it.
    Opaque { inner: Vec<Piece<'a>>, source: &'a str },
}

/// A script as plain words and operators, and the pieces that its placeholders stand for.
pub struct Lifted<'a> {
    pub flat: String,
    pub pieces: Vec<Piece<'a>>,
    /// If set, `flat` ends where the problem starts.
    pub problem: Option<Unreadable>,
}

/// A stretch of a flat word.
pub enum Segment<'a> {
    Plain(&'a str),
    Piece(usize),
}

/// Splits a flat word at its placeholders.
pub fn segments(word: &str) -> impl Iterator<Item = Segment<'_>> {
    word.split(MARK).enumerate().filter(|(_, text)| !text.is_empty()).map(|(position, text)| match text.parse() {
        Ok(number) if position % 2 == 1 => Segment::Piece(number),
        _ => Segment::Plain(text),
    })
}

/// Lifts a whole script.
pub fn lift(script: &str) -> Lifted<'_> {
    let mut lifter = Lifter { rest: script, pieces: Vec::new(), heredocs: Vec::new(), depth: 0, count: 0 };
    let mut flat = String::with_capacity(script.len().min(256));
    let problem = lifter.commands(&mut flat, false).err();
    Lifted { flat, pieces: lifter.pieces, problem }
}

type Lift<T> = Result<T, Unreadable>;

/// A heredoc whose body starts on the next line.
struct Heredoc {
    piece: usize,
    tag: String,
    expands: bool,
    strips_tabs: bool,
}

struct Lifter<'a> {
    rest: &'a str,
    pieces: Vec<Piece<'a>>,
    heredocs: Vec<Heredoc>,
    depth: usize,
    count: usize,
}

const fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

const fn is_plain(byte: u8) -> bool {
    !ends_word(byte) && !matches!(byte, b'\'' | b'"' | b'\\' | b'$' | b'`' | b'[' | b'\r' | b'\x01')
}

fn at_word_start(flat: &str) -> bool {
    flat.bytes().next_back().is_none_or(ends_word)
}

fn at_command_start(flat: &str) -> bool {
    let before = flat.trim_end_matches([' ', '\t']);
    before.is_empty()
        || before.ends_with([';', '&', '|', '(', ')', '{', '\n'])
        || ["then", "else", "do"].iter().any(|keyword| before.strip_suffix(keyword).is_some_and(at_word_start))
}

fn name_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

/// The expression in `((…))`. Two parentheses that close apart are nested subshells instead.
fn arithmetic(text: &str) -> Option<&str> {
    let body = text.strip_prefix("((")?;
    let mut depth = 0;
    for position in memchr::memchr2_iter(b'(', b')', body.as_bytes()) {
        match body.as_bytes()[position] {
            b'(' if depth == MAX_DEPTH => return None,
            b'(' => depth += 1,
            _ if depth > 0 => depth -= 1,
            _ => return body[position..].starts_with("))").then(|| &body[..position]),
        }
    }
    None
}

impl<'a> Lifter<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    fn place(&mut self, flat: &mut String, piece: Piece<'a>) {
        let _ = write!(flat, "{MARK}{}{MARK}", self.pieces.len());
        self.pieces.push(piece);
    }

    /// Lifts commands up to the end of the text or, in a substitution, its closing parenthesis.
    fn commands(&mut self, flat: &mut String, substitution: bool) -> Lift<()> {
        // A `)` ends a `case` pattern if that is the innermost open construct.
        let mut open_is_case = Vec::new();
        while let Some(&byte) = self.rest.as_bytes().first() {
            match byte {
                _ if flat.len() > MAX_CODE_BYTES => return Err(Unreadable::TooLarge),
                b'#' if at_word_start(flat) => _ = self.take(self.rest.find('\n').unwrap_or(self.rest.len())),
                b'\\' if self.eat("\\\n") => {}
                b'\r' if matches!(self.rest.as_bytes().get(1), None | Some(b'\n')) => _ = self.take(1),
                b'\n' => {
                    flat.push_str(self.take(1));
                    self.heredoc_bodies(substitution)?;
                }
                b'<' if self.eat("<<<") => flat.push_str("<<< "),
                b'<' if self.eat("<<") => self.heredoc(flat)?,
                b'(' if arithmetic(self.rest).is_none() => {
                    open_is_case.push(false);
                    flat.push_str(self.take(1));
                }
                b')' => {
                    let parenthesis = self.take(1);
                    if substitution && open_is_case.is_empty() {
                        return Ok(());
                    }
                    open_is_case.pop_if(|is_case| !*is_case);
                    flat.push_str(parenthesis);
                }
                b'[' if at_word_start(flat) => flat.push_str(self.take(1 + usize::from(self.rest.starts_with("[[")))),
                b' ' | b'\t' | b';' | b'&' | b'|' => flat.push_str(self.take(1)),
                b'<' | b'>' if !self.rest[1..].starts_with('(') => flat.push_str(self.take(1)),
                _ if is_plain(byte) => {
                    let word = self.take(self.rest.bytes().take_while(|byte| is_plain(*byte)).count());
                    match word {
                        "case" if at_command_start(flat) => open_is_case.push(true),
                        "esac" if at_command_start(flat) => _ = open_is_case.pop_if(|is_case| *is_case),
                        _ => {}
                    }
                    flat.push_str(word);
                }
                _ => {
                    // `for((…))` needs no space before it, but its placeholder does.
                    flat.extend((byte == b'(').then_some(' '));
                    let piece = self.piece(false)?;
                    self.place(flat, piece);
                }
            }
        }
        if substitution { Err(Unreadable::Unclosed("a substitution")) } else { Ok(()) }
    }

    /// Lifts the one piece that starts here. All recursion passes through this.
    fn piece(&mut self, quoted: bool) -> Lift<Piece<'a>> {
        self.depth += 1;
        self.count += 1;
        if self.depth > MAX_DEPTH {
            return Err(Unreadable::TooDeep);
        } else if self.count > MAX_PIECES {
            return Err(Unreadable::TooLarge);
        }
        let start = self.rest;
        let piece = if let Some(expression) = arithmetic(start.strip_prefix('$').unwrap_or(start)) {
            let source = self.take(usize::from(start.starts_with('$')) + expression.len() + "(())".len());
            Piece::Opaque { inner: self.expansions_in(expression)?, source }
        } else if self.eat("$(") || self.eat("<(") || self.eat(">(") {
            let outer_heredocs = std::mem::take(&mut self.heredocs);
            let mut flat = String::new();
            self.commands(&mut flat, true)?;
            self.heredocs.splice(..0, outer_heredocs);
            Piece::Commands { flat, as_file: !start.starts_with('$'), source: self.since(start) }
        } else if self.eat("${") {
            self.parameter(start, quoted)?
        } else if self.eat("`") {
            let mut script = self.until_unescaped(b'`')?.replace("\\\\", "\0").replace("\\`", "`").replace("\\$", "$");
            if quoted {
                script = script.replace("\\\"", "\"");
            }
            Piece::Backquoted { script: script.replace('\0', "\\"), source: self.since(start) }
        } else if !quoted && self.eat("$'") {
            Piece::Text(unescape(self.until_unescaped(b'\'')?).into())
        } else if self.eat("\"") || (!quoted && self.eat("$\"")) {
            Piece::Quoted(self.quoted(Some(b'"'))?)
        } else if self.eat("'") {
            let (text, rest) = self.rest.split_once('\'').ok_or(Unreadable::Unclosed("a quote"))?;
            self.rest = rest;
            Piece::Text(text.into())
        } else if self.eat("$") {
            let special = self.rest.starts_with(|c: char| c.is_ascii_digit() || "@*#?$!-".contains(c));
            match self.take(if special { 1 } else { name_length(self.rest) }) {
                "" => Piece::Text("$".into()),
                name => Piece::Variable { name, array: name == "@", source: self.since(start) },
            }
        } else {
            self.eat("\\");
            Piece::Text(self.take(self.rest.chars().next().map_or(0, char::len_utf8)).into())
        };
        self.depth -= 1;
        Ok(piece)
    }

    fn until_unescaped(&mut self, quote: u8) -> Lift<&'a str> {
        let mut escaped = false;
        let length = self.rest.bytes().position(|byte| {
            let closes = byte == quote && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        });
        let text = self.take(length.ok_or(Unreadable::Unclosed("a quote"))?);
        self.take(1);
        Ok(text)
    }

    /// The rest of `${…}`.
    fn parameter(&mut self, start: &'a str, quoted: bool) -> Lift<Piece<'a>> {
        let name = self.take(name_length(self.rest));
        let array = self.eat("[@]") || self.eat("[*]");
        if self.eat("}") {
            return Ok(Piece::Variable { name, array, source: self.since(start) });
        }
        let mut inner = Vec::new();
        while !self.eat("}") {
            match self.rest.find(|c| "}$`\"\\".contains(c) || (c == '\'' && !quoted)) {
                Some(0) => inner.push(self.piece(quoted)?),
                Some(length) => _ = self.take(length),
                None => return Err(Unreadable::Unclosed("an expansion")),
            }
        }
        Ok(Piece::Opaque { inner, source: self.since(start) })
    }

    /// Text in which only `$`, backquotes and a few escapes are special, up to `closer` or the end.
    fn quoted(&mut self, closer: Option<u8>) -> Lift<Vec<Piece<'a>>> {
        let mut pieces = Vec::new();
        loop {
            let special = |byte| matches!(byte, b'$' | b'`' | b'\\') || Some(byte) == closer;
            let length = match closer {
                Some(_) => self.rest.bytes().position(special),
                None => memchr::memchr3(b'$', b'`', b'\\', self.rest.as_bytes()),
            };
            if length != Some(0) {
                pieces.push(Piece::Text(self.take(length.unwrap_or(self.rest.len())).into()));
            }
            match self.rest.as_bytes() {
                [] => return if closer.is_some() { Err(Unreadable::Unclosed("a quote")) } else { Ok(pieces) },
                [b'\\', b'\n', ..] => _ = self.take(2),
                [b'\\', next, ..] if special(*next) => pieces.push(self.piece(true)?),
                [b'\\', ..] => pieces.push(Piece::Text(self.take(1).into())),
                [b'"', ..] => {
                    self.take(1);
                    return Ok(pieces);
                }
                _ => pieces.push(self.piece(true)?),
            }
        }
    }

    fn expansions_in(&mut self, text: &'a str) -> Lift<Vec<Piece<'a>>> {
        let rest = std::mem::replace(&mut self.rest, text);
        let pieces = self.quoted(None);
        self.rest = rest;
        pieces
    }

    /// Turns `<<TAG` into a here-string whose text is filled in when the line ends.
    fn heredoc(&mut self, flat: &mut String) -> Lift<()> {
        let strips_tabs = self.eat("-");
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        let mut quote = None;
        let length = self.rest.bytes().position(|byte| {
            match quote {
                None if matches!(byte, b'\'' | b'"') => quote = Some(byte),
                Some(open) if open == byte => quote = None,
                _ => {}
            }
            quote.is_none() && ends_word(byte)
        });
        let typed = self.take(length.unwrap_or(self.rest.len())).trim_end_matches('\r');
        if typed.is_empty() || quote.is_some() {
            return Err(Unreadable::Syntax);
        }
        let tag = typed.replace(['\'', '"', '\\'], "");
        self.heredocs.push(Heredoc { piece: self.pieces.len(), expands: tag == typed, tag, strips_tabs });
        flat.push_str("<<< ");
        self.place(flat, Piece::Text("".into()));
        Ok(())
    }

    fn heredoc_bodies(&mut self, substitution: bool) -> Lift<()> {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let body = self.heredoc_body(&heredoc, substitution);
            self.pieces[heredoc.piece] =
                if heredoc.expands { Piece::Quoted(self.expansions_in(body)?) } else { Piece::Text(body.into()) };
        }
        Ok(())
    }

    /// As in bash, the end of the text also ends a body, and so does `TAG)` in a substitution.
    fn heredoc_body(&mut self, heredoc: &Heredoc, substitution: bool) -> &'a str {
        let start = self.rest;
        while !self.rest.is_empty() {
            let body = self.since(start);
            let line = if heredoc.strips_tabs { self.rest.trim_start_matches('\t') } else { self.rest };
            if let Some(after) = line.strip_prefix(&heredoc.tag).map(|after| after.trim_start_matches('\r'))
                && (after.is_empty() || after.starts_with('\n') || (substitution && after.starts_with(')')))
            {
                self.rest = after.strip_prefix('\n').unwrap_or(after);
                return body;
            }
            self.take(memchr::memchr(b'\n', self.rest.as_bytes()).map_or(self.rest.len(), |end| end + 1));
        }
        start
    }
}
