use proptest::prelude::*;
use wasm_encoder::{Component, ComponentImportSection, Module, ModuleSection, NestedComponentSection};

use super::*;
use crate::testing::{HEAD, seeded};

fn manifest_section() -> CustomSection<'static> {
    CustomSection { name: SECTION.into(), data: HEAD.as_bytes().into() }
}

fn importing(name: &str) -> Component {
    let mut component = Component::new();
    component.section(ComponentImportSection::new().import(name, wasm_encoder::ComponentTypeRef::Instance(0)));
    component
}

#[test]
fn packing_again_replaces_the_manifest() {
    let bare = importing("a:b/c").finish();
    let newer = HEAD.replace("1.0.0", "2.0.0");
    let twice = pack(&pack(&bare, HEAD).unwrap(), &newer).unwrap();
    assert_eq!(twice, pack(&bare, &newer).unwrap());
    assert_eq!(Package::read(&twice).unwrap().manifest.version, "2.0.0");
}

#[test]
fn only_the_top_level_counts() {
    let mut outer = importing("a:b/outer");
    outer.section(&ModuleSection(Module::new().section(&manifest_section())));
    outer.section(&NestedComponentSection(importing("a:b/inner").section(&manifest_section())));
    assert!(matches!(Package::read(outer.as_slice()), Err(PackageError::NoManifest)));
    assert_eq!(Vec::from_iter(Interfaces::read(outer.as_slice()).unwrap().imports), ["a:b/outer"]);
    assert!(Package::read(outer.section(&manifest_section()).as_slice()).is_ok());
    assert!(matches!(
        Package::read(outer.section(&manifest_section()).as_slice()),
        Err(PackageError::SeveralManifests)
    ));
}

#[test]
fn an_interpreter_is_known_by_its_toolchains_names() {
    let interpreter = |text: &str| {
        let section = CustomSection { name: "producers".into(), data: text.as_bytes().into() };
        Interfaces::read(Component::new().section(&section).as_slice()).unwrap().interpreter
    };
    let found = ["libcomponentize_py_runtime.so", "ComponentizeJS", "rustc"].map(interpreter);
    assert_eq!(found, [Some("python"), Some("javascript"), None]);
}

#[test]
fn a_plugin_that_is_cut_anywhere_is_refused() {
    let whole = pack(&importing("a:b/c").finish(), HEAD).unwrap();
    assert!((0..whole.len()).all(|length| Package::read(&whole[..length]).is_err()));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn whatever_packs_reads_back(tail in prop::collection::vec(prop_oneof![0..12u8, any::<u8>()], 0..12)) {
        let bytes = [Component::new().finish(), tail].concat();
        let _ = Interfaces::read(&bytes);
        if let Ok(packed) = pack(&bytes, HEAD) {
            prop_assert_eq!(Package::read(&packed).unwrap().manifest_text, HEAD);
        }
    }
}
