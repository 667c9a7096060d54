//! Generated bindings for every import and export of `hermes:plugin`. Exports are looked up one by one.

wasmtime::component::bindgen!({
    path: "../../wit",
    inline: "
        package hermes:host;
        world everything {
            include hermes:plugin/imports@0.1.0;
            include hermes:plugin/with-guard@0.1.0;
            include hermes:plugin/with-argument-rewriter@0.1.0;
            include hermes:plugin/with-result-rewriter@0.1.0;
            include hermes:plugin/with-terminal-rewriter@0.1.0;
            include hermes:plugin/with-reply-rewriter@0.1.0;
            include hermes:plugin/with-context-adder@0.1.0;
            include hermes:plugin/with-events@0.1.0;
            include hermes:plugin/with-observer@0.1.0;
            include hermes:plugin/with-tools@0.1.0;
            include hermes:plugin/with-commands@0.1.0;
            include hermes:plugin/with-cli@0.1.0;
            include hermes:plugin/with-worker@0.1.0;
            include hermes:plugin/with-memory-provider@0.1.0;
            include hermes:plugin/with-computer-provider@0.1.0;
        }
    ",
    world: "hermes:host/everything",
    imports: { default: async },
    exports: { default: async },
});

pub(crate) use self::exports::hermes::plugin as guest;
pub(crate) use self::hermes::plugin as imports;
pub(crate) use self::hermes::plugin::types::{self, Error};

impl Error {
    /// The sentence alone.
    pub(crate) fn into_text(self) -> String {
        let (Self::Denied(text) | Self::Invalid(text) | Self::Limit(text) | Self::Unavailable(text)) = self;
        text
    }
}
