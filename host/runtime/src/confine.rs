//! A second wall. Should a guest break out of the engine, Linux's Landlock still holds the runner to its own files.

use std::fmt;

use crate::capabilities::files::Mount;
use crate::home::Home;

/// How far the kernel confines a runner.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Confinement {
    /// Files, programs, listening ports, signals and abstract sockets.
    Full,
    /// Files and programs. This kernel's Landlock is too old for some of the rest.
    Partial,
    /// Not at all, for this reason.
    Absent(String),
}

impl fmt::Display for Confinement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Full => write!(formatter, "Landlock confines each runner"),
            Self::Partial => write!(formatter, "Landlock confines each runner's files; Linux 6.12 would confine more"),
            Self::Absent(reason) => write!(formatter, "WebAssembly is the only wall: {reason}"),
        }
    }
}

/// Confines this thread, and every thread that it starts, for good. So call it before any other thread exists,
/// and after creating the plugin's data and activity folders.
pub fn confine(home: &Home, name: &str, mounts: &[Mount]) -> Confinement {
    platform::confine(home, name, mounts)
}

/// What [`confine`] achieves here. It is tried on a thread of its own, which leaves the caller free.
pub fn available() -> Confinement {
    std::thread::spawn(platform::probe).join().expect("the probe does not panic")
}

#[cfg(target_os = "linux")]
mod platform {
    use std::env;
    use std::path::{Path, PathBuf};

    use landlock::{
        ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
        make_bitflags, path_beneath_rules,
    };

    use super::{Confinement, Home, Mount};

    /// The newest Landlock that this was tested on.
    const VERSION: ABI = ABI::V6;

    /// What resolving names and checking certificates read. A rule holds for one inode, and `resolv.conf` is replaced
    /// whenever the network changes, so whole folders are named.
    const SYSTEM: &str = "\
        /dev/urandom /etc /gnu/store /lib /lib64 /nix/store /usr/lib /usr/lib64 /usr/local/share/ca-certificates \
        /usr/local/ssl /usr/share/ca-certificates /usr/share/pki /var/lib/ca-certificates";

    pub fn confine(home: &Home, name: &str, mounts: &[Mount]) -> Confinement {
        let mut writable = vec![home.data_folder(name), home.activity_folder(name)];
        let mut readable = system_paths();
        readable.extend([home.plugin_folder(name), home.consents_folder(), home.compiled_folder()]);
        for mount in mounts {
            if mount.writable { &mut writable } else { &mut readable }.push(mount.host_path.clone());
        }
        describe(restrict(&readable, &writable))
    }

    pub fn probe() -> Confinement {
        describe(restrict(&[], &[]))
    }

    fn system_paths() -> Vec<PathBuf> {
        let resolver = Path::new("/etc/resolv.conf").canonicalize().ok();
        let resolver = resolver.as_deref().and_then(Path::parent).filter(|folder| folder.parent().is_some());
        let certificates = ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().filter_map(env::var_os);
        let certificates = certificates.flat_map(|list| env::split_paths(&list).collect::<Vec<_>>());
        SYSTEM.split(' ').map(PathBuf::from).chain(resolver.map(Path::to_owned)).chain(certificates).collect()
    }

    /// Paths that do not exist are left out.
    fn restrict(readable: &[PathBuf], writable: &[PathBuf]) -> Result<RulesetStatus, RulesetError> {
        let read = make_bitflags!(AccessFs::{ReadFile | ReadDir});
        let change = make_bitflags!(AccessFs::{WriteFile | Truncate | MakeReg | MakeDir | RemoveFile | RemoveDir});
        let link = make_bitflags!(AccessFs::{MakeSym | Refer});
        let restriction = Ruleset::default()
            .handle_access(AccessFs::from_all(VERSION))?
            .handle_access(AccessNet::BindTcp)?
            .scope(Scope::from_all(VERSION))?
            .create()?
            .add_rules(path_beneath_rules(readable, read))?
            .add_rules(path_beneath_rules(writable, read | change | link))?
            .restrict_self()?;
        Ok(restriction.ruleset)
    }

    fn describe(outcome: Result<RulesetStatus, RulesetError>) -> Confinement {
        match outcome {
            Ok(RulesetStatus::FullyEnforced) => Confinement::Full,
            Ok(RulesetStatus::PartiallyEnforced) => Confinement::Partial,
            Ok(RulesetStatus::NotEnforced) => Confinement::Absent("this kernel lacks Landlock, or has it off".into()),
            Err(error) => Confinement::Absent(format!("Landlock failed: {error}")),
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use super::{Confinement, Home, Mount};

    pub fn confine(_: &Home, _: &str, _: &[Mount]) -> Confinement {
        probe()
    }

    pub fn probe() -> Confinement {
        Confinement::Absent("only Linux has Landlock".into())
    }
}
