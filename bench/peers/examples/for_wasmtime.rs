//! The guard as a core module for wasmtime-py. The host calls `reserve`, writes its input there, and calls `check`.

use std::cell::RefCell;

thread_local!(static INPUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

#[unsafe(no_mangle)]
extern "C" fn reserve(length: usize) -> *mut u8 {
    INPUT.with_borrow_mut(|input| {
        input.resize(length, 0);
        input.as_mut_ptr()
    })
}

/// The answer's address is in the high half, and its length in the low half.
#[unsafe(no_mangle)]
extern "C" fn check() -> u64 {
    let answer = INPUT.with_borrow(|input| peers::check(input)).expect("a tool call");
    ((answer.as_ptr() as u64) << 32) | answer.len() as u64
}
