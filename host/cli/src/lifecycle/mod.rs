//! Installing, updating and removing plugins, so that a kill at any point leaves a home that works.

pub mod advice;
mod consent;
pub mod folder;
mod indexes;
pub mod installation;
pub mod inventory;
mod names;
pub mod placement;
pub mod review;
pub mod upkeep;

use std::fs::{self, File, TryLockError};

use anyhow::{Context, Result};
use hermes_wasm_runtime::home::{Home, create_private_dir};

use crate::terminal;
use inventory::Inventory;

/// The sole right to change a home. Taking it and letting go of it both put the home in order.
pub struct Lock<'a> {
    home: &'a Home,
    _file: File,
}

impl<'a> Lock<'a> {
    /// Waits for any other command, recovers from a killed one, and catches up with an upgraded or moved binary.
    pub fn take(home: &'a Home) -> Result<Self> {
        let path = home.host_folder().join("lock");
        let open = || {
            fs::create_dir_all(home.root())?;
            // This makes the host folder too, and leaves the inbox ready for a file.
            create_private_dir(&home.inbox_folder())?;
            let file = File::options().write(true).create(true).truncate(false).open(&path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    terminal::while_showing("Waiting for another hermes-wasm command".into(), || file.lock())?;
                }
                other => other?,
            }
            std::io::Result::Ok(file)
        };
        let lock = Self { home, _file: open().with_context(|| format!("cannot lock {}", path.display()))? };
        lock.put_in_order();

        // None of this may stand in the way of disabling or removing a plugin.
        let installed = Inventory::read(home).sandboxed;
        if !installed.is_empty() {
            report(upkeep::keep_binary(home));
        }
        installed.iter().for_each(|name| report(upkeep::refresh(home, name)));
        Ok(lock)
    }

    fn put_in_order(&self) {
        let tidied = placement::tidy(self.home).context("cannot tidy plugins/.hermes-wasm");
        report(tidied.and_then(|()| consent::settle(self.home)));
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        self.put_in_order();
    }
}

fn report(outcome: Result<()>) {
    if let Err(error) = outcome {
        terminal::warn(format_args!("{error:#}"));
    }
}
