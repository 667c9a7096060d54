//! How Hermes names the tools of MCP servers.

const LONGEST_NAME: usize = 64;
const HASH_DIGITS: usize = 8;

/// A server's or tool's name as it stands in Hermes's tool names.
pub fn sanitize(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

/// Whether `name` is what Hermes calls that tool of that server. Hermes shortens long names with a hash.
pub fn is_name_of(name: &str, server: &str, tool: &str) -> bool {
    let full = format!("mcp__{}__{}", sanitize(server), sanitize(tool));
    let shortened = || format!("{}_{}", &full[..LONGEST_NAME - HASH_DIGITS - 1], &super::digest(&full)[..HASH_DIGITS]);
    sanitize(name) == full || (full.len() > LONGEST_NAME && name == shortened())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hyphens_and_double_underscores_do_not_confuse_the_match() {
        assert!(is_name_of("mcp__my__app__watch_build", "my__app", "watch-build"));
        assert!(!is_name_of("mcp__my__app__watch_build", "my__app", "watch"));
        assert!(!is_name_of("mcp__my__app__watch_build", "other", "watch-build"));
    }

    #[test]
    fn long_names_are_matched_by_their_hash() {
        let name = "mcp__app__xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx_b78c61f4";
        assert!(is_name_of(name, "app", &"x".repeat(70)));
        assert!(!is_name_of(name, "app", &"x".repeat(71)));
    }
}
