//! Any bytes are read without a panic, and packing changes the manifest and nothing else.

#![no_main]

use hermes_wasm_policy::package::{Interfaces, Package, pack};

const MANIFEST: &str = "format = 1\nname = \"a\"\nversion = \"1\"\ndescription = \"A test.\"\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (package, interfaces) = (Package::read(bytes), Interfaces::read(bytes));
    let Ok(packed) = pack(bytes, MANIFEST) else { return assert!(package.is_err()) };
    assert_eq!(Package::read(&packed).unwrap().manifest_text, MANIFEST);
    assert_eq!(pack(&packed, MANIFEST).unwrap(), packed);
    let names = |interfaces: Interfaces| (interfaces.imports, interfaces.exports);
    assert_eq!(Interfaces::read(&packed).map(names).ok(), interfaces.map(names).ok());
});
