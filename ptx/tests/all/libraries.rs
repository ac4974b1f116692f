//! Finding PTX in made-up and in damaged files.

use crate::{kernel, repository};
use splice_ptx::Library;

/// An entry's header, as the format lays it out, and its padded payload.
fn entry(kind: u16, flags: u64, payload: &[u8], size: u64) -> Vec<u8> {
    let padded = payload.len().next_multiple_of(8);
    let mut bytes = vec![0; 64 + padded];
    for (at, value) in
        [(0, kind.into()), (4, 64), (8, padded as u64), (16, payload.len() as u64), (28, 89), (40, flags), (56, size)]
    {
        bytes[at..at + 8].copy_from_slice(&value.to_le_bytes());
    }
    bytes[64..][..payload.len()].copy_from_slice(payload);
    bytes
}

fn fatbin(entries: &[Vec<u8>]) -> Vec<u8> {
    let entries = entries.concat();
    [&[0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0][..], &(entries.len() as u64).to_le_bytes(), &entries].concat()
}

fn texts(library: &Library) -> Vec<String> {
    let text = |module| String::from_utf8(library.open(module).unwrap().0.into_owned()).unwrap();
    library.modules.iter().map(text).collect()
}

#[test]
fn text_and_fat_binaries_are_found_in_any_data() {
    let [bare, raw, lz4, zstd] =
        ["ret;", "exit;", "trap;", ""].map(|statement| format!("// made up\n{}", kernel(statement)));
    let packed = fatbin(&[
        entry(1, 0, format!("{raw}\0").as_bytes(), 0),
        entry(2, 0, b"machine code", 0),
        entry(1, 0x2000, &lz4_flex::block::compress(lz4.as_bytes()), lz4.len() as u64),
        entry(8, 0, b"IR", 0),
        entry(1, 0x8000, &zstd::bulk::compress(zstd.as_bytes(), 1).unwrap(), zstd.len() as u64),
    ]);
    let decoys = b"\x50\xed\x55\xba\x01\x00\x10\x00 in code\0.version %d.%d\n.target %s\0\x01Xy";
    let library =
        Library::new("data.bin", [b"\0", &decoys[..], bare.as_bytes(), b"\0", &packed, b"end"].concat()).unwrap();
    assert_eq!(texts(&library), [bare, raw, lz4, zstd]);
    assert_eq!((library.cubins, library.others, library.damage), (vec![89], 1, vec![]));
}

#[test]
fn a_module_saved_as_utf16_is_found() {
    let text = kernel("ret;");
    let saved = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(texts(&Library::new("k.ptx", saved).unwrap()), [text]);
}

#[test]
fn a_stated_size_is_neither_trusted_nor_allocated() {
    let text = kernel("");
    let compressed = zstd::bulk::compress(text.as_bytes(), 1).unwrap();
    let open = |size| {
        let library = Library::new("bomb", fatbin(&[entry(1, 0x8000, &compressed, size)]))?;
        library.text(&library.modules[0]).map(|text| text.len())
    };
    assert_eq!(open(text.len() as u64), Ok(text.len()));
    for (size, words) in
        [(10, "does not decompress"), (1000, "not the 1000"), (1 << 30, "the limit is"), (u64::MAX, "the limit is")]
    {
        assert!(open(size).unwrap_err().to_string().contains(words), "{size}");
    }
}

#[test]
fn a_module_cannot_choose_its_path() {
    let library =
        Library::new("dir/evil.so", fatbin(&[entry(1, 0, b".version 8.0 .target sm_80/../../x", 0)])).unwrap();
    let (_, outline) = library.open(&library.modules[0]).unwrap();
    assert_eq!(library.file_name(&library.modules[0], &outline), "evil.1.sm_80.ptx");
}

#[test]
fn damage_never_panics_and_a_cut_never_passes_unnoticed() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in ["bare.fatbin", "kernels.dll", "liblz4.so", "libzstd.so", "libstatic.a"] {
        let whole = std::fs::read(repository("tests/corpus/libraries").join(name)).unwrap();
        let modules = Library::new(name, whole.clone()).unwrap().modules.len();
        let headers: Vec<_> =
            (0..whole.len()).filter(|&at| at == 0 || whole[at..].starts_with(&[0x50, 0xed, 0x55, 0xba])).collect();
        for _ in 0..300 {
            let cut = Library::new(name, whole[..random.usize(100..whole.len())].to_vec()).unwrap();
            assert!(cut.modules.len() == modules || !cut.damage.is_empty(), "{name}");
            let mut bytes = whole.clone();
            for _ in 0..4 {
                let near = random.choice(&headers).unwrap() + random.usize(..200);
                bytes[if random.bool() { near } else { random.usize(..whole.len()) }] =
                    random.choice([0, 1, 0x80, 0xff]).unwrap();
            }
            for library in Library::new(name, bytes).iter() {
                library.modules.iter().for_each(|module| drop(library.source(module)));
            }
        }
    }
}
