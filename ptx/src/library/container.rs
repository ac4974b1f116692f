//! The sections and members of ELF, PE and archive files.

use super::fatbin;
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, elf};
use std::ops::Range;

const FATBIN_SECTIONS: [&str; 4] = [".nv_fatbin", "__nv_relfatbin", ".nv_fatb", "__nv_rel"];
const PE: &[u8] = b"MZ";
const ARCHIVES: [&[u8]; 2] = [&object::archive::MAGIC, &object::archive::THIN_MAGIC];
const EM_CUDA: u16 = 190;
/// Characters of a name that are shown.
const NAME_LENGTH: usize = 80;

/// Named ranges of a file, by ascending start.
type Regions = Vec<(Range<usize>, String)>;

#[derive(Default)]
pub struct Container {
    members: Regions,
    sections: Regions,
    /// The SM of the file, or of each member, that is itself a cubin.
    pub cubins: Vec<u32>,
    pub damage: Vec<String>,
}

/// Whether a file starts as an ELF or PE file, an archive or a fat binary does.
pub fn is_container(bytes: &[u8]) -> bool {
    [&elf::ELFMAG, PE, &fatbin::MAGIC].iter().chain(&ARCHIVES).any(|magic| bytes.starts_with(magic))
}

/// A name from the file, made safe to show.
fn shown(name: &[u8]) -> String {
    String::from_utf8_lossy(&name[..name.len().min(NAME_LENGTH)]).replace(char::is_control, "?")
}

fn holding(regions: &Regions, offset: usize) -> Option<&(Range<usize>, String)> {
    regions[..regions.partition_point(|region| region.0.start <= offset)].last().filter(|it| it.0.contains(&offset))
}

impl Container {
    pub fn of(file: &[u8]) -> Self {
        let mut container = Self::default();
        let read = match ARCHIVES.iter().any(|magic| file.starts_with(magic)) {
            true => container.archive(file),
            false => container.object(file, 0),
        };
        container.damage.extend(read.err().map(|cause| format!("is cut short or damaged: {cause}")));
        container.sections.retain(|section| !section.0.is_empty());
        container.sections.sort_by_key(|section| section.0.start);
        container
    }

    fn archive(&mut self, file: &[u8]) -> Result<(), String> {
        let archive = ArchiveFile::parse(file).map_err(|cause| cause.to_string())?;
        if archive.is_thin() {
            self.damage.push("is a thin archive, which only names its members; give those instead".to_owned());
            return Ok(());
        }
        for member in archive.members() {
            let member = member.map_err(|cause| cause.to_string())?;
            let (name, start) = (shown(member.name()), member.file_range().0 as usize);
            let bytes = member.data(file).map_err(|cause| format!("{name}: {cause}"))?;
            if let Err(cause) = self.object(bytes, start) {
                self.damage.push(format!("its member {name} is damaged: {cause}"));
            }
            self.members.push((start..start + bytes.len(), name));
        }
        // Only the index can tell that an archive ends early between two members.
        let index = archive.symbols().map_err(|cause| cause.to_string())?;
        let is_lost = index.into_iter().flatten().flatten().any(|symbol| symbol.offset().0 >= file.len() as u64);
        if is_lost { Err("its index names members past the end of the file".to_owned()) } else { Ok(()) }
    }

    /// Reads the sections of an ELF or PE file that lies at `base`. Any other has none that are known.
    fn object(&mut self, bytes: &[u8], base: usize) -> Result<(), String> {
        let sections = match bytes.strip_prefix(&elf::ELFMAG) {
            Some([elf::ELFCLASS32, ..]) => {
                self.elf::<elf::FileHeader32<Endianness>>(bytes).map_err(|it| it.to_string())?
            }
            Some(_) => self.elf::<elf::FileHeader64<Endianness>>(bytes).map_err(|it| it.to_string())?,
            None if bytes.starts_with(PE) => pe(bytes).map_err(|cause| cause.to_string())?,
            None => Vec::new(),
        };
        for (range, name) in sections {
            if range.end > bytes.len() && !range.is_empty() {
                return Err(format!("its section {name} ends past the end of the file"));
            }
            self.sections.push((base.saturating_add(range.start)..base.saturating_add(range.end), name));
        }
        Ok(())
    }

    fn elf<H: FileHeader<Endian = Endianness>>(&mut self, bytes: &[u8]) -> object::Result<Regions> {
        let header = H::parse(bytes)?;
        let endian = header.endian()?;
        if header.e_machine(endian) == EM_CUDA {
            // The SM moved up a byte in version 8 of the ABI.
            let shift = if header.e_ident().abi_version >= 8 { 8 } else { 0 };
            self.cubins.push(header.e_flags(endian) >> shift & 0xFF);
        }
        let table = header.sections(endian, bytes)?;
        let stored = table.iter().filter_map(|section| Some((section, section.file_range(endian)?)));
        Ok(stored
            .map(|(section, (start, size))| {
                let name = shown(table.section_name(endian, section).unwrap_or_default());
                (start as usize..start.saturating_add(size) as usize, name)
            })
            .collect())
    }

    /// Whether the magic at this offset cannot be chance.
    pub fn expects_fatbin(&self, offset: usize) -> bool {
        offset == 0 || holding(&self.sections, offset).is_some_and(|(_, name)| FATBIN_SECTIONS.contains(&name.as_str()))
    }

    pub fn place(&self, offset: usize) -> String {
        let names = [&self.members, &self.sections].into_iter().filter_map(|regions| holding(regions, offset));
        names.map(|(_, name)| name.clone()).chain([format!("{offset:#x}")]).collect::<Vec<_>>().join(" ")
    }
}

/// Reads only the section table, as damage to imports or resources does not matter here.
fn pe(bytes: &[u8]) -> goblin::error::Result<Regions> {
    use goblin::pe::header::{Header, SIZEOF_COFF_HEADER, SIZEOF_PE_MAGIC};
    let Header { dos_header, coff_header, .. } = Header::parse(bytes)?;
    let mut table = dos_header.pe_pointer as usize + SIZEOF_PE_MAGIC + SIZEOF_COFF_HEADER;
    table += usize::from(coff_header.size_of_optional_header);
    let regions = coff_header.sections(bytes, &mut table)?.into_iter().map(|section| {
        let start = section.pointer_to_raw_data as usize;
        (start..start + section.size_of_raw_data as usize, shown(section.name().unwrap_or_default().as_bytes()))
    });
    Ok(regions.collect())
}
