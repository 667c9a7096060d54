//! What no grant may reach, whatever the manifest or the operator says.

use std::path::{Path, PathBuf};

/// Views of running processes and devices, which hold every secret that is in use.
const SYSTEM_FOLDERS: &str = "/dev /proc /run/credentials /run/secrets /sys";

/// Below the user's home: keys, and the logins that Hermes borrows from other programs.
const USER_CREDENTIALS: &str = "\
    .aws .azure .claude/.credentials.json .claude.json .codex/auth.json .config/gcloud .config/gh .docker .gnupg \
    .kube .qwen/oauth_creds.json .ssh Library/Keychains";

/// Names of files that hold credentials wherever they lie, beside those that start with `.env`.
const CREDENTIAL_NAMES: &str = "\
    .anthropic_oauth.json .credentials.json .git-credentials .netrc .npmrc .op.env .pgpass .pypirc auth.json";

/// The folders of a Hermes home that belong to Hermes 0.19 to 0.22, to its own plugins, or to this host.
const HERMES_FOLDERS: &str = "\
    a2a_conversations archive assets audio_cache auth backups bin bot-desktop browser-profile browser_auth \
    browser_recordings browser_screenshots bundled-plugins byterover cache checkpoints chrome-debug credentials cron \
    dashboard-themes delegation_cache desktop-plugins desktop-ssh disk-cleanup document_cache exec_spill free_tier \
    gateway gateway-service google_chat_user_oauth_pending google_chat_user_tokens hermes-agent hermes-wasm \
    hindsight home hooks image_cache images kanban lib locks logs lsp matrix mcp-installs mcp-tokens memories \
    moa-traces models node node_modules optional-mcps optional-skills pairing pastes pending pending_messages pets \
    photon piper_voices_cache plans platforms plugin-data plugins profile-exports profiles proxy runtime runtimes \
    sandboxes screenshots scripts secrets session-exports sessions shared skill-bundles skills skins source-checks \
    spawn-trees state state-snapshots telemetry temp_video_files temp_vision_images terminal-sessions tmp tools \
    vault venv video_cache web_cache weixin whatsapp whatsapp_cloud workspace";

/// Why a path cannot be granted. Each text continues a sentence that begins with the path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// A folder is in a Hermes home, or holds one.
    #[error("overlaps the Hermes home {}", .0.display())]
    OverlapsHome(PathBuf),
    /// It is, lies in or holds something that is never granted.
    #[error("overlaps {}, which no plugin may reach", .0.display())]
    Sealed(PathBuf),
    /// It is one of Hermes's own files.
    #[error("belongs to Hermes, whose credentials, code, config and history no plugin may read")]
    HermesOwn,
    /// It is in the folder that is named after another plugin.
    #[error("belongs to the plugin {0}")]
    OtherPlugin(String),
    /// Its name is that of a credentials file.
    #[error("is the name of a file that holds credentials")]
    CredentialName,
}

/// The places on one machine that grants must keep out of. Every path here, and every path that is checked against
/// them, is canonical. Letter case is ignored, as some file systems ignore it.
#[derive(Clone, Debug, Default)]
pub struct Protected {
    /// Every Hermes home and profile.
    pub homes: Vec<PathBuf>,
    /// Hermes's code, the targets of links among its own files, and [`Protected::well_known`].
    pub sealed: Vec<PathBuf>,
    /// The names of the other installed plugins.
    pub other_plugins: Vec<String>,
}

impl Protected {
    /// What is sealed on every machine, before links are resolved.
    pub fn well_known(user_home: Option<&Path>) -> Vec<PathBuf> {
        let credentials = user_home.iter().flat_map(|home| USER_CREDENTIALS.split(' ').map(|path| home.join(path)));
        SYSTEM_FOLDERS.split(' ').map(PathBuf::from).chain(credentials).collect()
    }

    /// Whether a whole folder may be mounted.
    pub fn check_folder(&self, folder: &Path) -> Result<(), Refusal> {
        let overlaps = |other: &&PathBuf| below(folder, other).or_else(|| below(other, folder)).is_some();
        if let Some(home) = self.homes.iter().find(overlaps) {
            return Err(Refusal::OverlapsHome(home.clone()));
        }
        self.sealed.iter().find(overlaps).map_or(Ok(()), |sealed| Err(Refusal::Sealed(sealed.clone())))
    }

    /// Whether one file may be read.
    pub fn check_file(&self, file: &Path) -> Result<(), Refusal> {
        check_name(&file.file_name().unwrap_or_default().to_string_lossy())?;
        // A profile lies within the root home, and the innermost decides.
        let within = self.homes.iter().filter_map(|home| below(file, home)).min_by_key(|path| path.iter().count());
        if let Some(within) = within {
            check_within_home(&within)?;
            if let Some(owner) = self.other_plugins.iter().find(|name| within.starts_with(name.to_lowercase())) {
                return Err(Refusal::OtherPlugin(owner.clone()));
            }
        }
        let sealed = self.sealed.iter().find(|sealed| below(file, sealed).is_some());
        sealed.map_or(Ok(()), |sealed| Err(Refusal::Sealed(sealed.clone())))
    }
}

/// Whether a folder at the top of a Hermes home is Hermes's own.
pub fn is_hermes_folder(name: &str) -> bool {
    name.starts_with('.') || HERMES_FOLDERS.split(' ').any(|own| own.eq_ignore_ascii_case(name))
}

pub(super) fn check_name(name: &str) -> Result<(), Refusal> {
    let name = name.to_lowercase();
    if name.starts_with(".env") || CREDENTIAL_NAMES.split(' ').any(|known| known == name) {
        return Err(Refusal::CredentialName);
    }
    Ok(())
}

/// Every file at the top of a home counts as Hermes's, so that one which a later Hermes adds is covered too.
pub(super) fn check_within_home(within: &Path) -> Result<(), Refusal> {
    let mut parts = within.iter();
    match (parts.next(), parts.next()) {
        (Some(folder), Some(_)) if !is_hermes_folder(&folder.to_string_lossy()) => Ok(()),
        _ => Err(Refusal::HermesOwn),
    }
}

/// The rest of `path`, in lower case, if it is `folder` or lies in it.
fn below(path: &Path, folder: &Path) -> Option<PathBuf> {
    let fold = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
    fold(path).strip_prefix(fold(folder)).ok().map(Path::to_owned)
}
