//! Splits JavaScript into the same tokens as Python. A template literal becomes a sum in brackets.

use super::tokens::Token::{self, Group, Mark, Name, Text};
use super::tokens::{MAX_TOKENS, is_name, string};
use crate::escapes::unescape;
use crate::limits::{MAX_DEPTH, Unreadable};

/// Words that do not bear on a value.
const IGNORED: [&str; 4] = ["const", "let", "var", "await"];
/// What stands for the opening bracket of a template literal, and of a `${…}` in one.
const TEMPLATE: u8 = b'`';
const FIELD: u8 = b'$';

pub fn tokenize(mut code: &str) -> Result<Vec<Token<'_>>, Unreadable> {
    let mut tokens = Vec::new();
    let mut outer: Vec<(u8, Vec<Token>)> = Vec::new();
    let mut count = 0;
    while let Some(&byte) = code.as_bytes().first() {
        let inside = outer.last().map(|(bracket, _)| *bracket);
        let mut length = 1;
        match byte {
            b'`' if inside == Some(TEMPLATE) => close(&mut tokens, &mut outer),
            b'$' if inside == Some(TEMPLATE) && code.starts_with("${") => {
                add_term(&mut tokens);
                outer.push((FIELD, std::mem::take(&mut tokens)));
                length = 2;
            }
            _ if inside == Some(TEMPLATE) => {
                length = template_text(code);
                add_term(&mut tokens);
                tokens.push(Text { text: unescape(&code[..length].replace("\\\n", "")).into(), formatted: false });
            }
            b' ' | b'\t' | b'\r' => {}
            b'\n' if matches!(inside, Some(b'(' | b'[' | FIELD)) => {}
            b'\n' if matches!(tokens.last(), Some(Mark(b'+' | b'='))) => {}
            _ if code.starts_with("//") || code.starts_with("#!") => length = code.find('\n').unwrap_or(code.len()),
            b'/' if code.starts_with("/*") => {
                length = code[2..].find("*/").ok_or(Unreadable::Unclosed("a comment"))? + 4;
            }
            b'/' if expects_value(tokens.last()) => {
                length = pattern(code);
                // Its flags and the method after them are kept from reading as a call: `/a/g.exec(text)`.
                length += code[length..].bytes().take_while(|byte| is_name(*byte)).count();
                tokens.push(Name("RegExp"));
            }
            b'.' if code.starts_with("...") => length = 3,
            b'(' | b'[' | b'{' | b'`' => outer.push((byte, std::mem::take(&mut tokens))),
            b')' | b']' | b'}' => close(&mut tokens, &mut outer),
            b'"' | b'\'' => {
                let (token, rest) = string("", code)?;
                tokens.push(token);
                length = code.len() - rest.len();
            }
            _ if is_name(byte) => {
                length = code.bytes().take_while(|byte| is_name(*byte)).count();
                tokens.extend(Some(&code[..length]).filter(|name| !IGNORED.contains(name)).map(Name));
            }
            _ => tokens.push(Mark(byte)),
        }
        if outer.len() > MAX_DEPTH {
            return Err(Unreadable::TooDeep);
        }
        count += usize::from(byte != b' ');
        if count > MAX_TOKENS {
            return Err(Unreadable::TooLarge);
        }
        code = &code[length..];
    }
    if outer.is_empty() { Ok(tokens) } else { Err(Unreadable::Unclosed("a bracket or string")) }
}

fn close<'a>(tokens: &mut Vec<Token<'a>>, outer: &mut Vec<(u8, Vec<Token<'a>>)>) {
    if let Some((bracket, before)) = outer.pop() {
        let bracket = if matches!(bracket, TEMPLATE | FIELD) { b'(' } else { bracket };
        let group = Group(bracket, std::mem::replace(tokens, before));
        tokens.push(group);
    }
}

fn add_term(sum: &mut Vec<Token>) {
    if !sum.is_empty() {
        sum.push(Mark(b'+'));
    }
}

/// The length of a template's text, up to its end or its next field.
fn template_text(code: &str) -> usize {
    let mut escaped = false;
    let ends = |(position, byte): (usize, u8)| {
        let ends = !escaped && (byte == b'`' || code.as_bytes()[position..].starts_with(b"${"));
        escaped = !escaped && byte == b'\\';
        ends
    };
    code.bytes().enumerate().position(ends).unwrap_or(code.len())
}

/// Whether a `/` after this token starts a regular expression, and is no division.
fn expects_value(previous: Option<&Token>) -> bool {
    matches!(previous, None | Some(Mark(_) | Name("return" | "typeof" | "case")))
}

/// The length of the regular expression at the start of `code`. One that is never closed ends with its line.
fn pattern(code: &str) -> usize {
    let (mut escaped, mut in_class) = (false, false);
    for (position, byte) in code.bytes().enumerate().skip(1) {
        match byte {
            b'\n' => return position,
            _ if escaped => {}
            b'[' | b']' => in_class = byte == b'[',
            b'/' if !in_class => return position + 1,
            _ => {}
        }
        escaped = !escaped && byte == b'\\';
    }
    code.len()
}
