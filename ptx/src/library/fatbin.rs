//! NVIDIA's fat binary: a header, then entries that each have a header and a payload.

use super::Compression;
use std::ops::Range;

pub const MAGIC: [u8; 4] = 0xBA55_ED50u32.to_le_bytes();

/// A little-endian number in a header: its offset and its bytes.
#[derive(Clone, Copy)]
struct Field(usize, usize);

const HEADER_BYTES: usize = 16;
const HEADER_SIZE: Field = Field(6, 2);
const ENTRIES_SIZE: Field = Field(8, 8);

/// Up to the flags; the uncompressed size, where there is one, comes after.
const LEAST_ENTRY_HEADER: usize = 48;
const KIND: Field = Field(0, 2);
const ENTRY_HEADER_SIZE: Field = Field(4, 4);
const PADDED_SIZE: Field = Field(8, 8);
const COMPRESSED_SIZE: Field = Field(16, 4);
const SM: Field = Field(28, 4);
const FLAGS: Field = Field(40, 4);
const UNCOMPRESSED_SIZE: Field = Field(56, 8);

const KIND_PTX: usize = 1;
const KIND_CUBIN: usize = 2;
const FLAG_LZ4: usize = 0x2000;
const FLAG_ZSTD: usize = 0x8000;

pub enum Entry {
    Ptx { stored: Range<usize>, compression: Compression, size: usize },
    Cubin { sm: u32 },
    Other,
}

impl Field {
    fn of(self, header: &[u8]) -> Option<usize> {
        let Self(at, size) = self;
        let value = header.get(at..at + size)?.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
        value.try_into().ok()
    }
}

/// Whether more than the magic says that a fat binary starts here; code that looks for one holds the magic too.
pub fn is_plausible(bytes: &[u8]) -> bool {
    let Some(first) = bytes.get(HEADER_BYTES..) else { return false };
    let within = |value: Option<usize>, range: Range<usize>| value.is_some_and(|value| range.contains(&value));
    HEADER_SIZE.of(bytes) == Some(HEADER_BYTES)
        && within(ENTRIES_SIZE.of(bytes), LEAST_ENTRY_HEADER..1 << 40)
        && within(KIND.of(first), 1..0x400)
        && within(ENTRY_HEADER_SIZE.of(first), LEAST_ENTRY_HEADER..1 << 20)
}

/// The entries of the fat binary at `start`, the last of which may be a fault; and where the fat binary ends.
pub fn entries(file: &[u8], start: usize) -> (Vec<Result<Entry, String>>, usize) {
    let Some((header @ HEADER_BYTES.., size)) = HEADER_SIZE.of(&file[start..]).zip(ENTRIES_SIZE.of(&file[start..]))
    else {
        return (vec![Err("has a damaged header".to_owned())], start + MAGIC.len());
    };
    let stated_end = (start + header).saturating_add(size);
    let end = stated_end.min(file.len());
    let (mut entries, mut at) = (Vec::new(), start + header);
    while at < stated_end {
        let Some((entry, next)) = entry(&file[..end], at) else {
            entries.push(Err(match stated_end - end {
                0 => format!("has a damaged entry at offset {at:#x}"),
                missing => format!("is cut short: the file ends {missing} bytes before it does"),
            }));
            break;
        };
        entries.push(Ok(entry));
        at = next;
    }
    (entries, end)
}

/// The entry at `start`, and where the next one starts.
fn entry(bytes: &[u8], start: usize) -> Option<(Entry, usize)> {
    let header_size = ENTRY_HEADER_SIZE.of(bytes.get(start..)?).filter(|&size| size >= LEAST_ENTRY_HEADER)?;
    let payload = start + header_size;
    let header = bytes.get(start..payload)?;
    let padded = PADDED_SIZE.of(header)?;
    let end = payload.checked_add(padded).filter(|&end| end <= bytes.len())?;
    let entry = match (KIND.of(header)?, FLAGS.of(header)? & (FLAG_LZ4 | FLAG_ZSTD)) {
        (KIND_PTX, 0) => Entry::Ptx { stored: payload..end, compression: Compression::None, size: padded },
        (KIND_PTX, flag) => Entry::Ptx {
            stored: payload..payload + COMPRESSED_SIZE.of(header).filter(|&size| size <= padded)?,
            compression: if flag == FLAG_LZ4 { Compression::Lz4 } else { Compression::Zstd },
            size: UNCOMPRESSED_SIZE.of(header)?,
        },
        (KIND_CUBIN, _) => Entry::Cubin { sm: SM.of(header)? as u32 },
        _ => Entry::Other,
    };
    Some((entry, end))
}
