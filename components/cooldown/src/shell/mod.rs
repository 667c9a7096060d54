//! Shell syntax, in two stages.
//!
//! [`lift`] takes quoting, expansions and heredoc bodies out of the text, and [`parse`] gives the rest to
//! `brush-parser`. That parser recurses without a limit and reads a byte at a time, so it is only ever shown plain
//! words and operators whose nesting has been counted.

mod braces;
mod grammar;
mod lift;

pub use braces::expand_braces;
pub use grammar::{parse, simple_commands};
pub use lift::{Piece, Segment, lift, segments};
