//! What the library refuses before anything runs, and the cause that it gives.

use crate::assembly::{TARGETS, assemble};
use splice_emulator::{CodeObject, Emulator, Launch, Memory, Options};

fn code() -> Vec<u8> {
    assemble("empty.s", ".include \"prelude.s\"\nkernel empty\ns_endpgm", TARGETS[0])
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: splice_support::Result<T>, cause: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(cause), "no `{cause}` in: {error}");
}

#[test]
fn a_header_that_does_not_fit() {
    const TYPE: usize = 16;
    const FLAGS: usize = 48;
    const SEGMENTS: usize = 56;
    let whole = [code(), vec![0; 4096]].concat();
    for (offset, byte, cause) in [
        (0, 0, "not an AMDGPU code object"),
        (TYPE, 1, "not linked"),
        (FLAGS, 0x36, "another target"),
        (SEGMENTS, 65, "has 65 segments"),
    ] {
        let mut bytes = whole.clone();
        bytes[offset] = byte;
        assert_refused(CodeObject::parse("empty.hsaco", &bytes), cause);
    }
}

#[test]
fn a_launch_that_does_not_fit() {
    let mut emulator = Emulator::new();
    let module = emulator.load(&CodeObject::parse("empty.hsaco", &code()).unwrap()).unwrap();
    let good = Launch { kernel: "empty", grid: [1; 3], block: [1; 3], dynamic_lds: 0, arguments: &[0; 8] };
    let mut options = Options::default();
    for (launch, cause) in [
        (Launch { kernel: "emtpy", ..good }, "`empty`"),
        (Launch { grid: [1, 0, 1], ..good }, "is empty"),
        (Launch { grid: [1, 1 << 16, 1], ..good }, "too large"),
        (Launch { grid: [1 << 31, 1, 1], block: [2, 1, 1], ..good }, "too large"),
        (Launch { block: [1 << 16; 3], ..good }, "more than the 1024 threads"),
        (Launch { dynamic_lds: u32::MAX, ..good }, "bytes of LDS"),
        (Launch { arguments: &[0; 4], ..good }, "takes 8 bytes of arguments, not 4"),
    ] {
        assert_refused(emulator.launch(&module, &launch, &options), cause);
    }
    assert_eq!(emulator.launch(&module, &good, &options).unwrap().fault, None);
    options.cache_line = 96;
    assert_refused(emulator.launch(&module, &good, &options), "no power of two");
}

#[test]
fn a_copy_that_does_not_fit() {
    let mut memory = Memory::default();
    let address = memory.allocate("x", 8).unwrap();
    assert_refused(memory.allocate("y", u64::MAX), "the limit is");
    assert_refused(memory.write(address + 4, &[0; 5]), "offset 4 of `x`");
    assert_refused(memory.read(address - 1, &mut [0]), "before `x`");
    assert_refused(memory.free(address + 1), "no allocation starts at");
}
