//! The process that the bridge starts for one plugin. `docs/design.md` describes the protocol.

mod baton;
mod channel;
mod control;
mod frame;
mod intake;
mod socket;

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use hermes_wasm_policy::config::{Config, Inputs};
use hermes_wasm_policy::wire::PROTOCOL;
use serde_json::json;
use tokio::runtime::Runtime;

use self::control::Control;
use self::frame::Frames;
use self::socket::Inbox;
use crate::bridge::{Bridge, Level};
use crate::capabilities::files;
use crate::confine::{Confinement, confine};
use crate::engine::Program;
use crate::home::{Home, create_private_dir};
use crate::limits;
use crate::plugin::{Plugin, Setup};

/// Serves an installed plugin over the socket on standard input, until the bridge says to finish or is gone.
pub fn serve(home: &Home, name: &str) -> Result<()> {
    let socket = socket::standard_input().context("`serve` is for the bridge inside Hermes. Try `hermes-wasm run`")?;
    let control = Arc::new(Control::new(socket.try_clone()?));
    let mut frames = Frames::new(Inbox::new(socket));
    let (plugin, runtime) = start(home, name, &mut frames, &control).inspect_err(|error| {
        control.send(&json!({"failed": format!("{error:#}")}));
    })?;
    let reporter = control.clone();
    std::panic::set_hook(Box::new(move |panic| reporter.log(Level::Error, &format!("the runner has a bug: {panic}"))));

    control.listen(&plugin, &mut frames);
    runtime.block_on(plugin.finish(limits::FLUSH_DEADLINE));
    runtime.shutdown_background();
    Ok(())
}

fn start(
    home: &Home,
    name: &str,
    frames: &mut Frames<Inbox>,
    control: &Arc<Control>,
) -> Result<(Arc<Plugin>, Runtime)> {
    let hello = frames.next()?.context("the bridge said nothing")??;
    if hello[0] != PROTOCOL {
        bail!("its folder is from another version of hermes-wasm. Run `hermes-wasm doctor`, then restart Hermes");
    }
    let inputs: Inputs = serde_json::from_value(hello[1].clone())?;
    let (bytes, package) = home.approved(name)?;
    if hello[2] != package.sha256 {
        bail!("its folder describes another component than it holds. Run `hermes-wasm doctor`");
    }
    let program = Program::load(&bytes, &package, Some(&home.compiled_folder()))?;
    let manifest = package.manifest;
    let mounts = files::mounts(&manifest, &Config::resolve(&manifest, &inputs), home)?;

    // Once confined, the runner cannot create them.
    let (data_folder, activity_folder) = (home.data_folder(name), home.activity_folder(name));
    let _ = create_private_dir(&activity_folder);
    if manifest.state.is_some() || manifest.inject.is_some() {
        let _ = create_private_dir(&data_folder);
    }
    if let absent @ Confinement::Absent(_) = confine(home, name, &mounts) {
        control.log(Level::Info, &absent.to_string());
    }
    Plugin::start(Setup {
        manifest,
        program,
        inputs,
        mounts,
        data_folder: Some(data_folder),
        activity_folder: Some(activity_folder),
        bridge: control.clone(),
        deadline: None,
        fresh_instances: false,
    })
}
