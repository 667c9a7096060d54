use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn protected() -> Protected {
    let mut sealed = Protected::well_known(Some(Path::new("/home/me")));
    sealed.push("/opt/hermes".into());
    Protected {
        homes: vec!["/home/me/.hermes".into(), "/home/me/.hermes/profiles/work".into()],
        sealed,
        other_plugins: vec!["neighbour".into()],
    }
}

#[test]
fn rule_11_no_folder_covers_grants_compiled_code_or_state() {
    let refused = "/ /home /home/me /home/me/.hermes /home/me/.HERMES/hermes-wasm/compiled /home/me/.hermes/notes \
        /home/me/.hermes/plugin-data/neighbour /home/me/.ssh /home/me/.config /proc/1 /dev /opt /opt/hermes/lib";
    for folder in refused.split(' ') {
        assert!(protected().check_folder(Path::new(folder)).is_err(), "{folder}");
    }
    for folder in ["/home/me/notes", "/home/me/.hermes-notes", "/home/me/.config/app", "/opt/hermes2", "/process"] {
        assert_eq!(protected().check_folder(Path::new(folder)), Ok(()), "{folder}");
    }
}

#[test]
fn rule_11_no_file_of_hermes_or_of_another_plugin_is_read() {
    let refused = ".env config.yaml Config.YAML state.db new-in-a-later-hermes.json sessions/a.json memories/USER.md \
        hermes-wasm/consents/a.json plugin-data/a/state.db plugins/a/plugin.wasm neighbour/links.json mine/.env.local \
        profiles/unlisted/mine/a.json .hidden/a";
    for home in protected().homes {
        for file in refused.split(' ') {
            assert!(protected().check_file(&home.join(file)).is_err(), "{file}");
        }
        for file in ["companion/proactivity/proactivity.sqlite3", "mine/links/a.json"] {
            assert_eq!(protected().check_file(&home.join(file)), Ok(()), "{file}");
        }
    }
    for file in ["/proc/self/environ", "/opt/hermes/cli.py", "/home/me/.ssh/id", "/home/me/project/.env"] {
        assert!(protected().check_file(Path::new(file)).is_err(), "{file}");
    }
}

#[test]
fn a_malformed_grant_is_named_with_its_fault() {
    let check = |grant: &str| {
        let settings = "[settings.free]\ntype = 'path'\n[settings.preset]\ntype = 'path'\ndefault = '~/x'";
        let text = format!("format = 1\nname = 'a'\nversion = '1'\ndescription = 'A.'\nfiles.x = {grant}\n{settings}");
        validate(&toml::from_str(&text).unwrap())
    };
    for grant in [
        "{ kind = 'folder', path = { setting = 'free' }, writable = true }",
        "{ kind = 'folder', path = '~/notes' }",
        "{ kind = 'marker', name = '.project.toml' }",
        "{ kind = 'query', path = '$HERMES_HOME/companion/a.sqlite3', sql = 'SELECT 1' }",
    ] {
        assert_eq!(check(grant), Ok(()));
    }
    for (grant, fault) in [
        ("{ kind = 'folder', path = '~/notes', writable = true }", "without a default"),
        ("{ kind = 'folder', path = { setting = 'preset' }, writable = true }", "without a default"),
        ("{ kind = 'folder', path = '$HERMES_HOME/a/b' }", "Hermes home"),
        ("{ kind = 'file', path = 'notes.txt' }", "absolute"),
        ("{ kind = 'file', path = '~/a/../b' }", "`..`"),
        ("{ kind = 'file', path = { setting = 'missing' } }", "[settings.missing]"),
        ("{ kind = 'file', path = '$HERMES_HOME/config.yaml' }", "belongs to Hermes"),
        ("{ kind = 'query', path = '$HERMES_HOME/./state.db', sql = 'SELECT 1' }", "belongs to Hermes"),
        ("{ kind = 'marker', name = '.ENV' }", "credentials"),
        ("{ kind = 'marker', name = '.hermes/config.yaml' }", "plain file name"),
    ] {
        let error = check(grant).unwrap_err();
        assert!(error.starts_with("[files.x]: ") && error.contains(fault), "{error}");
    }
}

#[test]
fn the_marker_walk_ends_at_the_users_home_or_the_checkouts_root() {
    let walk = |working, checkout: Option<&str>| {
        marker_folders(Path::new(working), Some(Path::new("/home/me")), checkout.map(Path::new))
    };
    assert_eq!(walk("/home/me/a/b", Some("/home/me/a")), ["/home/me/a/b", "/home/me/a", "/home/me"].map(Path::new));
    assert_eq!(walk("/srv/a/b", Some("/srv/a")), ["/srv/a/b", "/srv/a"].map(Path::new));
    assert_eq!(walk("/home/me2/a", None), [Path::new("/home/me2/a")]);
}

#[test]
fn a_remotes_path_has_no_host_or_credentials() {
    for remote in
        ["https://me:token@git.test/Acme/API.git", "git@git.test:Acme/API.git", "ssh://git.test:22/Acme/API.git/"]
    {
        assert_eq!(remote_path(remote).as_deref(), Some("Acme/API.git"));
    }
    for remote in ["/srv/git/a:b", "../other", "file:///srv/git/a", "https://git.test"] {
        assert_eq!(remote_path(remote), None);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn rule_11_a_folder_that_may_be_mounted_holds_no_protected_place(
        folder in "(/home(/me)?|/opt)?(/(\\.hermes|\\.config|hermes|gh|a)){0,2}",
        rest in "(/(home|me|\\.hermes|\\.config|hermes|gh|a)){0,4}",
    ) {
        let folder = Path::new("/").join(folder);
        let file = PathBuf::from(format!("{}{rest}/config.yaml", folder.display()));
        if protected().check_folder(&folder).is_ok() {
            prop_assert_eq!(protected().check_file(&file), Ok(()));
        }
    }
}
