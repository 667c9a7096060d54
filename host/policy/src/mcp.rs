//! Which MCP tool a plugin may call, and when.

use crate::manifest::Mcp;

/// Where a plugin's call stands. Hermes asks the user before input, and not before a look at the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Not in Hermes's `computer_use` tool.
    Closed,
    /// In a listing or a capture.
    Looking,
    /// In an input that has passed the approval gate.
    Approved,
    /// In such an input, after its one action.
    Spent,
}

/// What sort of tool was admitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// One of `read_tools`.
    Read,
    /// One of `action_tools`.
    Action,
}

/// Why a tool may not be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each has its message")]
pub enum Refusal {
    #[error("it is not the server that the manifest names")]
    OtherServer,
    #[error("the manifest does not list the tool")]
    Unlisted,
    #[error("Hermes's computer_use tool is not running")]
    OutsideComputerUse,
    #[error("an action needs an input that the user has approved")]
    NotApproved,
    #[error("one approved input allows one action")]
    SecondAction,
}

impl Phase {
    /// Decides one call. An admitted action uses the approval up, whatever then becomes of it.
    pub fn admit(&mut self, grant: Option<&Mcp>, server: &str, tool: &str) -> Result<Access, Refusal> {
        let grant = grant.filter(|grant| grant.server == server).ok_or(Refusal::OtherServer)?;
        let is_action = grant.action_tools.contains(tool);
        match self {
            _ if !is_action && !grant.read_tools.contains(tool) => Err(Refusal::Unlisted),
            Self::Closed => Err(Refusal::OutsideComputerUse),
            _ if !is_action => Ok(Access::Read),
            Self::Looking => Err(Refusal::NotApproved),
            Self::Spent => Err(Refusal::SecondAction),
            Self::Approved => {
                *self = Self::Spent;
                Ok(Access::Action)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn grant() -> Mcp {
        toml::from_str("server = 'desk'\nread_tools = ['look']\naction_tools = ['act', 'type']").unwrap()
    }

    #[test]
    fn each_refusal_names_its_cause() {
        for (mut phase, server, tool, expected) in [
            (Phase::Approved, "desk", "act", Ok(Access::Action)),
            (Phase::Looking, "desk", "look", Ok(Access::Read)),
            (Phase::Spent, "desk", "look", Ok(Access::Read)),
            (Phase::Approved, "Desk", "act", Err(Refusal::OtherServer)),
            (Phase::Approved, "desk", "Act", Err(Refusal::Unlisted)),
            (Phase::Closed, "desk", "look", Err(Refusal::OutsideComputerUse)),
            (Phase::Looking, "desk", "act", Err(Refusal::NotApproved)),
            (Phase::Spent, "desk", "type", Err(Refusal::SecondAction)),
        ] {
            assert_eq!(phase.admit(Some(&grant()), server, tool), expected);
        }
        assert_eq!(Phase::Approved.admit(None, "desk", "look"), Err(Refusal::OtherServer));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn no_sequence_of_calls_gets_more_actions_than_approvals(
            start in select(&[Phase::Closed, Phase::Looking, Phase::Approved]),
            calls in prop::collection::vec((select(&["desk", "other"]), select(&["look", "act", "type", "run"])), 0..12),
        ) {
            let (mut phase, grant) = (start, grant());
            let admitted: Vec<_> = calls.iter().filter(|(server, tool)| phase.admit(Some(&grant), server, tool).is_ok()).collect();
            let actions = admitted.iter().filter(|(_, tool)| *tool != "look").count();
            prop_assert!(actions <= usize::from(start == Phase::Approved));
            prop_assert!(admitted.iter().all(|(server, tool)| *server == "desk" && *tool != "run"));
            prop_assert!(start != Phase::Closed || admitted.is_empty());
        }
    }
}
