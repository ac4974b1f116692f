//! Translations kept in the caller's cache.

use crate::{Kernel, Options, Translation, code_object};
use splice_arch::LaneMap;
use splice_ptx::Module;
use splice_support::{Error, Key, Result, Tool};
use std::collections::BTreeSet;

const LANE_MAPS: [LaneMap; 2] = [LaneMap::IDENTITY, LaneMap::MATRIX];

pub(crate) fn build(module: &Module, options: &Options) -> Result<Translation> {
    if options.dump {
        return code_object::build(module, options);
    }
    let mut fresh = None;
    let entry = options.cache.get_or_make(key(module, options)?, || {
        let translation = fresh.insert(code_object::build(module, options)?);
        // Refusals are not kept, and an error keeps the entry from being written.
        if translation.refused.is_empty() { Ok(encode(translation)) } else { Err(Error::new("incomplete")) }
    });
    match fresh {
        Some(translation) => Ok(translation),
        None => decode(&entry?).map_or_else(|| code_object::build(module, options), Ok),
    }
}

fn key(module: &Module, options: &Options) -> Result<Key> {
    let Options {
        arch,
        kernels,
        numerics,
        rewrites,
        keep_arrays,
        hasty,
        lanes,
        native,
        blocks,
        keep_going: _,
        cache: _,
        dump: _,
    } = options;
    let linker = Tool::Linker.find()?.metadata().map(|file| (file.len(), file.modified().ok())).ok();
    let tools = (splice_llvm::version()?, linker);
    let blocks: BTreeSet<_> = blocks.iter().collect();
    // The line tables name the path.
    let choices = format!(
        "{:?}",
        (module.source.path(), arch, kernels, numerics, rewrites, keep_arrays, hasty, lanes, blocks, tools)
    );
    Ok(native
        .iter()
        .fold(Key::new("translation").with(choices).with(module.source.text()), |key, it| key.with(&it.bytes)))
}

/// A line for each kernel, a NUL, and the code object.
fn encode(translation: &Translation) -> Vec<u8> {
    let line = |kernel: &Kernel| {
        let lanes = LANE_MAPS.iter().position(|&it| it == kernel.lanes).unwrap_or(LANE_MAPS.len());
        format!("{lanes} {} {}\n", kernel.block_x_factor, kernel.name)
    };
    [translation.kernels.iter().map(line).collect::<String>().as_bytes(), &[0], &translation.code_object].concat()
}

fn decode(entry: &[u8]) -> Option<Translation> {
    let (lines, rest) = entry.split_at(entry.iter().position(|&byte| byte == 0)?);
    let kernel = |line: &str| {
        let mut fields = line.splitn(3, ' ');
        let lanes = *LANE_MAPS.get(fields.next()?.parse::<usize>().ok()?)?;
        Some(Kernel { lanes, block_x_factor: fields.next()?.parse().ok()?, name: fields.next()?.to_owned() })
    };
    let kernels = std::str::from_utf8(lines).ok()?.lines().map(kernel).collect::<Option<_>>()?;
    Some(Translation { code_object: rest[1..].to_vec(), kernels, refused: Vec::new(), steps: Vec::new() })
}
