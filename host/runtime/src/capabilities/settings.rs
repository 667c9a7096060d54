//! `settings`: the operator's current values.

use crate::bindings::Error;
use crate::bindings::imports::settings::Host;
use crate::instance::HostState;

impl Host for HostState {
    async fn get(&mut self, name: String) -> Result<Option<String>, Error> {
        let call = self.call();
        if !call.plugin.manifest.settings.contains_key(&name) {
            return Err(Error::Invalid(format!("the manifest has no [settings.{name}]")));
        }
        Ok(call.grants().await?.config.setting(&name).map(ToString::to_string))
    }
}
