//! Reads the ELF container: segments, symbols, relocations and notes.

use super::descriptor::Descriptor;
use super::{Contents, Function, Relocation, Segment, Variable, metadata};
use object::LittleEndian as Le;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use rustc_hash::FxHashMap;
use splice_arch::Arch;

type Header = FileHeader64<Le>;
type Rela = elf::Rela64<Le>;

const MACHINES: [(u32, Arch); 3] = [(0x4e, Arch::Gfx1201), (0x41, Arch::Gfx1100), (0x4c, Arch::Gfx942)];
const METADATA_NOTE: u32 = 32;
/// A linker writes about ten program headers. Each can cover the whole file, so their number bounds the work.
const MAX_SEGMENTS: usize = 64;
/// How many times the size of the file all the names of its symbols may be together. Names can share their bytes.
const MAX_NAME_SHARING: usize = 16;
/// The most memory that a loaded object may span, its variables included.
const MAX_SPAN: u64 = 1 << 36;

fn damaged(cause: object::Error) -> String {
    format!("damaged code object: {cause}")
}

pub(super) fn read(bytes: &[u8]) -> Result<Contents, String> {
    if bytes.starts_with(b"__CLANG_OFFLOAD_BUNDLE__") || bytes.starts_with(b"CCOB") {
        return Err("an offload bundle, not a code object: compile with `--no-gpu-bundle-output`".into());
    }
    let header = Header::parse(bytes).ok().filter(|header| header.e_machine(Le) == elf::EM_AMDGPU);
    let header = header.ok_or("not an AMDGPU code object")?;
    if header.e_type(Le) != elf::ET_DYN {
        return Err("the code object is not linked: pass it through `ld.lld -shared`".into());
    }
    let machine = header.e_flags(Le) & 0xff;
    let Some(&(_, arch)) = MACHINES.iter().find(|(number, _)| *number == machine) else {
        let known = Arch::ALL.map(Arch::name).join(", ");
        return Err(format!("the code object is for another target (machine {machine:#x}); the emulator runs {known}"));
    };
    let mut contents = Contents { arch, bytes: bytes.to_vec(), ..Contents::default() };
    let notes = read_segments(header, bytes, &mut contents)?;
    let sections = header.sections(Le, bytes).map_err(damaged)?;
    let descriptors = read_symbols(&sections, bytes, &mut contents)?;
    read_sections(&sections, bytes, &mut contents)?;
    let descriptor = |symbol: &str| {
        let address = *descriptors.get(symbol)?;
        Some(Descriptor::parse(address, contents.stored(address)?.first_chunk()?))
    };
    let kernels: Result<Vec<_>, _> = notes.iter().map(|note| metadata::kernels(note, &descriptor)).collect();
    contents.kernels = kernels?.concat();
    Ok(contents)
}

/// Gives the metadata notes.
fn read_segments<'a>(header: &Header, bytes: &'a [u8], contents: &mut Contents) -> Result<Vec<&'a [u8]>, String> {
    let mut metadata = Vec::new();
    let segments = header.program_headers(Le, bytes).map_err(damaged)?;
    if segments.len() > MAX_SEGMENTS {
        return Err(format!("the code object has {} segments; the limit is {MAX_SEGMENTS}", segments.len()));
    }
    for segment in segments {
        if segment.p_type(Le) == elf::PT_LOAD {
            let stored = segment.data(Le, bytes).map_err(|()| "the code object is cut short")?.len();
            let (address, size, offset) = (segment.p_vaddr(Le), segment.p_memsz(Le), segment.p_offset(Le) as usize);
            if address.saturating_add(size) > MAX_SPAN {
                return Err(format!("a segment of {size} bytes at {address:#x} is past the limit of {MAX_SPAN}"));
            } else if stored as u64 > size {
                return Err(format!("damaged code object: a segment of {size} bytes holds {stored}"));
            }
            let [writable, executable] = [elf::PF_W, elf::PF_X].map(|flag| segment.p_flags(Le) & flag != 0);
            let stored = if stored == 0 { 0..0 } else { offset..offset + stored };
            contents.segments.push(Segment { address, size, stored, writable, executable });
        }
        if let Some(mut notes) = segment.notes(Le, bytes).map_err(damaged)? {
            while let Some(note) = notes.next().map_err(damaged)? {
                if note.name() == b"AMDGPU" && note.n_type(Le) == METADATA_NOTE {
                    metadata.push(note.desc());
                }
            }
        }
    }
    Ok(metadata)
}

/// Gives the address of each kernel descriptor.
fn read_symbols(
    sections: &SectionTable<Header>,
    bytes: &[u8],
    contents: &mut Contents,
) -> Result<FxHashMap<String, u64>, String> {
    let (mut descriptors, mut allowance) = (FxHashMap::default(), MAX_NAME_SHARING * bytes.len());
    for kind in [elf::SHT_DYNSYM, elf::SHT_SYMTAB] {
        let symbols = sections.symbols(Le, bytes, kind).map_err(damaged)?;
        for symbol in symbols.iter().filter(|symbol| !symbol.is_undefined(Le)) {
            let name = String::from_utf8_lossy(symbols.symbol_name(Le, symbol).map_err(damaged)?).into_owned();
            allowance = allowance.checked_sub(name.len()).ok_or("damaged code object: its names overlap")?;
            let (address, size) = (symbol.st_value(Le), symbol.st_size(Le));
            match symbol.st_type() {
                elf::STT_FUNC => contents.functions.push(Function { address, size }),
                elf::STT_OBJECT if name.ends_with(".kd") => drop(descriptors.insert(name, address)),
                elf::STT_OBJECT if address.saturating_add(size) <= contents.span() => {
                    contents.variables.push(Variable { name, address, size });
                }
                _ => {}
            }
        }
    }
    contents.functions.sort_by_key(|function| function.address);
    contents.functions.dedup_by_key(|function| function.address);
    contents.variables.sort_by(|a, b| a.name.cmp(&b.name));
    contents.variables.dedup_by(|a, b| a.name == b.name);
    Ok(descriptors)
}

/// Finds the debug information and the relocations.
fn read_sections(sections: &SectionTable<Header>, bytes: &[u8], contents: &mut Contents) -> Result<(), String> {
    for section in sections.iter() {
        let name = String::from_utf8_lossy(sections.section_name(Le, section).map_err(damaged)?);
        if name.starts_with(".debug_") {
            let (start, size) = (section.sh_offset(Le) as usize, section.data(Le, bytes).map_err(damaged)?.len());
            contents.debug.push((name.into_owned(), start..start.saturating_add(size)));
        }
        let loaded = section.sh_flags(Le) & u64::from(elf::SHF_ALLOC) != 0;
        let Some((entries, link)) = section.rela(Le, bytes).map_err(damaged)?.filter(|_| loaded) else { continue };
        let symbols = sections.symbol_table_by_index(Le, bytes, link).map_err(damaged)?;
        if contents.relocations.len() + entries.len() > bytes.len() / size_of::<Rela>() {
            return Err("damaged code object: its tables of relocations overlap".into());
        }
        let span = contents.span();
        for entry in entries {
            contents.relocations.push(relocation(entry, &symbols, span)?);
        }
    }
    Ok(())
}

/// `span` is the size of the loaded object.
fn relocation(entry: &Rela, symbols: &SymbolTable<Header>, span: u64) -> Result<Relocation, String> {
    let (mut target, mut relative) = (entry.r_addend.get(Le) as u64, true);
    if let Some(index) = std::num::NonZero::new(entry.r_sym(Le, false)) {
        let symbol = symbols.symbol(object::SymbolIndex(index.get() as usize)).map_err(damaged)?;
        if symbol.is_undefined(Le) && !symbol.is_weak() {
            let name = String::from_utf8_lossy(symbols.symbol_name(Le, symbol).map_err(damaged)?);
            return Err(format!("the code object needs `{name}`, which it does not define"));
        }
        relative = !symbol.is_undefined(Le) && !symbol.is_absolute(Le);
        target = target.wrapping_add(symbol.st_value(Le));
    }
    let part = match entry.r_type(Le, false) {
        0 => 0..0,      // NONE
        1 | 6 => 0..4,  // ABS32_LO, ABS32
        2 => 4..8,      // ABS32_HI
        3 | 13 => 0..8, // ABS64, RELATIVE64
        other => return Err(format!("the code object has a relocation of unknown type {other}")),
    };
    let place = if part.is_empty() { 0 } else { entry.r_offset.get(Le) };
    if place.saturating_add(part.len() as u64) > span {
        return Err(format!("the relocation at {place:#x} lies outside the code object"));
    }
    Ok(Relocation { place, target, relative, part })
}
