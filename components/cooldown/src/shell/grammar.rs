//! Parses flat text with `brush-parser`, after bounding its nesting and rewording what that parser misreads.

use brush_parser::ast::Program;
use brush_parser::{ParserOptions, Token, parse_tokens, uncached_tokenize_str};

use crate::limits::{MAX_DEPTH, Unreadable};

/// Keywords after which a command starts.
const LEADERS: [&str; 11] = ["!", "{", "do", "elif", "else", "if", "then", "time", "until", "while", "coproc"];

/// Parses the output of [`super::lift`], if the caller can `afford` to have that many tokens read.
pub fn parse(flat: &str, afford: impl FnOnce(usize) -> bool) -> Result<Program, Unreadable> {
    // Without extended globs, as bash runs scripts, `!(command)` is a negated subshell.
    let options = ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() };
    let tokens = uncached_tokenize_str(flat, &options.tokenizer_options()).map_err(|_| Unreadable::Syntax)?;
    let mut nesting = Nesting::default();
    let tokens = prepare(tokens, &mut nesting)?;
    if !afford(nesting.reads) {
        return Err(Unreadable::TooLarge);
    }
    parse_tokens(&tokens, &options).map_err(|_| Unreadable::Syntax)
}

/// The words of each stretch between operators: a rough reading of text that [`parse`] refused.
///
/// A shell runs the lines before a syntax error, and other shells accept more than bash does.
pub fn simple_commands(flat: &str) -> impl Iterator<Item = impl Iterator<Item = &str>> {
    flat.split([';', '&', '|', '(', ')', '\n']).map(|command| {
        let words = command.split([' ', '\t']).filter(|word| !word.is_empty());
        words.skip_while(|word| LEADERS.contains(word)).take_while(|word| !word.contains(['<', '>']))
    })
}

fn prepare(tokens: Vec<Token>, nesting: &mut Nesting) -> Result<Vec<Token>, Unreadable> {
    let mut prepared: Vec<Token> = Vec::with_capacity(tokens.len());
    let mut in_test = false;
    let mut tokens = tokens.into_iter().peekable();
    while let Some(mut token) = tokens.next() {
        let next = tokens.peek().map_or("", Token::to_str);
        let starts_command = starts_command(&prepared);
        match &mut token {
            // `[[ … ]]` runs nothing but its expansions, so it becomes a command with those as arguments.
            Token::Operator(..) if in_test => continue,
            Token::Word(word, _) if in_test => in_test = word != "]]",
            Token::Word(word, _) if starts_command && word == "[[" => {
                in_test = true;
                *word = "test".into();
            }
            Token::Word(word, _) if starts_command && word == "select" => *word = "for".into(),
            _ => {}
        }
        // The parser panics on a file descriptor that overflows.
        if let Token::Word(word, _) = &mut token
            && next.starts_with(['<', '>'])
            && word.len() > 9
            && word.bytes().all(|byte| byte.is_ascii_digit())
        {
            word.truncate(9);
        }
        nesting.count(&token, starts_command, prepared.last(), next)?;
        // The parser takes `( (` for arithmetic, which has already been lifted out.
        let separator =
            (token.to_str() == "(" && next == "(").then(|| Token::Operator("\n".into(), token.location().clone()));
        prepared.push(token);
        prepared.extend(separator);
    }
    if in_test { Err(Unreadable::Unclosed("a test")) } else { Ok(prepared) }
}

/// Whether a keyword could come next. It may say yes too often, never too seldom.
fn starts_command(before: &[Token]) -> bool {
    for (distance, token) in before.iter().rev().take(MAX_DEPTH).enumerate() {
        match token {
            Token::Operator(operator, _) => return !operator.contains(['<', '>']),
            Token::Word(word, _) if LEADERS.contains(&word.as_str()) || word == "-p" || is_closer(word) => {}
            // The name in `function NAME {`, `coproc NAME {` and `for NAME do`.
            Token::Word(..) => {
                let keyword = before.iter().rev().nth(distance + 1);
                return keyword.is_some_and(|word| matches!(word.to_str(), "function" | "coproc" | "for"));
            }
        }
    }
    true
}

fn is_closer(word: &str) -> bool {
    matches!(word, "}" | "fi" | "done" | "esac")
}

/// Upper bounds on how deep the parser will recurse, and how many tokens it will read.
#[derive(Default)]
struct Nesting {
    /// What closes each open construct, and how often a token inside it may be read.
    open: Vec<(&'static str, usize)>,
    reads: usize,
}

impl Nesting {
    fn count(
        &mut self,
        token: &Token,
        starts_command: bool,
        last: Option<&Token>,
        next: &str,
    ) -> Result<(), Unreadable> {
        let reads = self.open.last().map_or(1, |(_, reads)| *reads);
        self.reads = self.reads.saturating_add(reads);
        let closer = match token.to_str() {
            "(" => ")",
            text if text != ")" && !starts_command => return Ok(()),
            "{" => "}",
            "if" => "fi",
            "for" | "while" | "until" => "done",
            "case" => "esac",
            "coproc" => "",
            text => {
                // `esac)` and `esac|` may be patterns.
                let pattern = text == "esac" && matches!(next, ")" | "|");
                let after_command = text == ")"
                    || last.is_some_and(|last| matches!(last, Token::Operator(..)) || is_closer(last.to_str()));
                self.open.pop_if(|(closer, _)| *closer == text && after_command && !pattern);
                return Ok(());
            }
        };
        // The parser tries each `case` branch with and without its `;;`.
        self.open.push((closer, if closer == "esac" { reads.saturating_mul(2) } else { reads }));
        if self.open.len() > MAX_DEPTH { Err(Unreadable::TooDeep) } else { Ok(()) }
    }
}
