//! How much a command may hold, and why one could not be read.

/// The longest command or script, in bytes.
pub const MAX_BYTES: usize = 4 << 20;
/// The most shell code in one script, in bytes. Quoted text and heredoc bodies do not count.
pub const MAX_CODE_BYTES: usize = 256 << 10;
/// The deepest nesting of groups, substitutions, wrappers and inner shells.
pub const MAX_DEPTH: usize = 48;
/// The most text that reading may handle, in bytes, once loops, braces and inner shells have multiplied it.
pub const MAX_WORK: usize = 32 << 20;
/// The most packages that are looked up for one command.
pub const MAX_PACKAGES: usize = 250;

/// Why a command was not read to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    /// Past one of the size limits.
    #[error("it is too large")]
    TooLarge,
    /// Past [`MAX_DEPTH`].
    #[error("it is nested too deeply")]
    TooDeep,
    /// The named construct has no end.
    #[error("{0} is never closed")]
    Unclosed(&'static str),
    /// The shell's grammar refuses it.
    #[error("it is not valid shell syntax")]
    Syntax,
}
