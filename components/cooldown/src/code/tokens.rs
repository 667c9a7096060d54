//! Names, strings, punctuation and bracketed groups, and how Python source splits into them.

use std::borrow::Cow;

use crate::escapes::unescape;
use crate::limits::{MAX_DEPTH, Unreadable};

pub const MAX_TOKENS: usize = 1_000_000;

#[derive(Debug, PartialEq)]
pub enum Token<'a> {
    /// A name, keyword or number, with its dots: `os.system`, `.split`.
    Name(&'a str),
    /// A string literal, which is `formatted` if it is an f-string.
    Text { text: Cow<'a, str>, formatted: bool },
    /// One byte of punctuation, or a line's end outside brackets.
    Mark(u8),
    /// An opening bracket, and what it holds.
    Group(u8, Vec<Token<'a>>),
}

pub fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.') || !byte.is_ascii()
}

pub fn tokenize(mut code: &str) -> Result<Vec<Token<'_>>, Unreadable> {
    let mut tokens = Vec::new();
    let mut outer: Vec<(u8, Vec<Token>)> = Vec::new();
    let mut count = 0;
    while let Some(&byte) = code.as_bytes().first() {
        let mut length = 1;
        match byte {
            b' ' | b'\t' | b'\r' => {}
            b'#' => length = code.find('\n').unwrap_or(code.len()),
            b'\\' => length += code[1..].bytes().take(2).take_while(|byte| matches!(byte, b'\r' | b'\n')).count(),
            b'\n' if !outer.is_empty() => {}
            b'(' | b'[' | b'{' if outer.len() == MAX_DEPTH => return Err(Unreadable::TooDeep),
            b'(' | b'[' | b'{' => outer.push((byte, std::mem::take(&mut tokens))),
            b')' | b']' | b'}' => {
                if let Some((bracket, before)) = outer.pop() {
                    let group = Token::Group(bracket, std::mem::replace(&mut tokens, before));
                    tokens.push(group);
                }
            }
            _ if is_name(byte) || matches!(byte, b'"' | b'\'') => {
                let (name, rest) = code.split_at(code.bytes().take_while(|byte| is_name(*byte)).count());
                let is_prefix = name.len() <= 2 && name.bytes().all(|letter| b"rbfutRBFUT".contains(&letter));
                let (token, rest) = if is_prefix && rest.starts_with(['"', '\'']) {
                    string(name, rest)?
                } else {
                    (Token::Name(name), rest)
                };
                tokens.push(token);
                length = code.len() - rest.len();
            }
            _ => tokens.push(Token::Mark(byte)),
        }
        count += usize::from(byte != b' ');
        if count > MAX_TOKENS {
            return Err(Unreadable::TooLarge);
        }
        code = &code[length..];
    }
    if outer.is_empty() { Ok(tokens) } else { Err(Unreadable::Unclosed("a bracket")) }
}

/// The literal at the start of `code`, and the code after it.
pub fn string<'a>(prefix: &str, code: &'a str) -> Result<(Token<'a>, &'a str), Unreadable> {
    let quote = ["\"\"\"", "'''"].into_iter().find(|triple| code.starts_with(triple)).unwrap_or(&code[..1]);
    let body = &code[quote.len()..];
    let mut end = 0;
    loop {
        let next = body.as_bytes().get(end..).and_then(|rest| memchr::memchr2(b'\\', quote.as_bytes()[0], rest));
        end += next.ok_or(Unreadable::Unclosed("a string"))?;
        if body[end..].starts_with(quote) {
            break;
        }
        end += if body.as_bytes()[end] == b'\\' { 2 } else { 1 };
    }
    let text = &body[..end];
    let is_plain = prefix.contains(['r', 'R']) || !text.contains('\\');
    let text = if is_plain { text.into() } else { unescape(&text.replace("\\\n", "")).into() };
    Ok((Token::Text { text, formatted: prefix.contains(['f', 'F']) }, &body[end + quote.len()..]))
}
