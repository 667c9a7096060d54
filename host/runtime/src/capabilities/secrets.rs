//! `secret-scope`: the secrets that the manifest lets the guest read.

use crate::activity::Kind;
use crate::bindings::Error;
use crate::bindings::imports::secret_scope::Host;
use crate::instance::HostState;

impl Host for HostState {
    async fn get(&mut self, name: String) -> Result<Option<String>, Error> {
        let call = self.call();
        if !call.plugin.manifest.secrets.get(&name).is_some_and(|secret| secret.read) {
            let name = crate::limits::name(&name);
            return Err(call.deny(format!("reading the secret {name}"), Some(format!("[secrets.{name}]\nread = true"))));
        }
        let value = call.grants().await?.config.secret(&name).map(String::from);
        if value.is_some() {
            call.record(Kind::Secret, &format!("read {name}"));
        }
        Ok(value)
    }
}
