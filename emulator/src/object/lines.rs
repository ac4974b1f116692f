//! Source lines and chains of inlining, from DWARF.

use crate::{CodeObject, SourceLine};
use gimli::{AttributeValue, DebuggingInformationEntry, Dwarf, EndianSlice, LittleEndian, Unit};
use std::ops::Range;

type Slice<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'a, 'b> = DebuggingInformationEntry<'b, 'b, Slice<'a>>;

/// The file of the row that ends a sequence.
const NO_FILE: usize = usize::MAX;
/// How deep the inlining may be on average before scopes are left out.
const MEAN_DEPTH: u64 = 64;
/// The references that are followed to find the name of a function.
const MAX_HOPS: u32 = 4;

/// A function, or a copy of one that was inlined.
struct Scope {
    function: Option<String>,
    /// The scope that it was inlined into, and the file and line of the call.
    call: Option<(usize, usize, u32)>,
}

#[derive(Default)]
pub(crate) struct Lines {
    files: Vec<String>,
    /// From each address on, the file and the line. Line 0 is none.
    rows: Vec<(u64, usize, u32)>,
    scopes: Vec<Scope>,
    /// For each instruction word that has a scope, the innermost.
    innermost: rustc_hash::FxHashMap<u64, usize>,
    /// The words of code that may still be given to scopes, so that damaged ranges cannot take long.
    allowance: u64,
}

impl Lines {
    /// Debug information is only an aid, so a damaged part of it is left out.
    pub fn read(object: &CodeObject) -> Self {
        let code: u64 = object.code().map(|(_, bytes)| bytes.len() as u64 / 4).sum();
        let mut lines = Self { allowance: MEAN_DEPTH * code, ..Self::default() };
        let section =
            |id: gimli::SectionId| Ok::<_, ()>(EndianSlice::new(object.debug_section(id.name()), LittleEndian));
        if let Ok(dwarf) = Dwarf::load(section) {
            let mut headers = dwarf.units();
            while let Ok(Some(header)) = headers.next() {
                _ = dwarf.unit(header).and_then(|unit| lines.read_unit(&dwarf, &unit));
            }
        }
        // Where one sequence ends and the next begins, the beginning counts.
        lines.rows.sort_by_key(|&(address, file, _)| (address, file != NO_FILE));
        lines
    }

    fn read_unit<'a>(&mut self, dwarf: &Dwarf<Slice<'a>>, unit: &Unit<Slice<'a>>) -> gimli::Result<()> {
        let Some(program) = unit.line_program.clone() else { return Ok(()) };
        let (first_file, header) = (self.files.len(), program.header());
        let text = |value| dwarf.attr_string(unit, value).map(|text| text.to_string_lossy().into_owned());
        for index in 0..=header.file_names().len() as u64 {
            let Some(file) = header.file(index) else {
                self.files.push(String::new());
                continue;
            };
            // Folder 0 is where the compiler ran, and paths under it read best as they were given.
            let folder = file.directory(header).filter(|_| file.directory_index() != 0).map(text).transpose()?;
            self.files.push(
                std::path::Path::new(&folder.unwrap_or_default()).join(text(file.path_name())?).display().to_string(),
            );
        }
        let mut rows = program.rows();
        while let Some((_, row)) = rows.next_row()? {
            let file = if row.end_sequence() { NO_FILE } else { first_file.saturating_add(row.file_index() as usize) };
            self.rows.push((row.address(), file, row.line().map_or(0, |line| line.get() as u32)));
        }
        self.read_scopes(dwarf, unit, first_file)
    }

    /// `first_file` is where the unit's files begin among all.
    fn read_scopes<'a>(
        &mut self,
        dwarf: &Dwarf<Slice<'a>>,
        unit: &Unit<Slice<'a>>,
        first_file: usize,
    ) -> gimli::Result<()> {
        let (mut entries, mut depth, mut open) = (unit.entries(), 0, Vec::<(isize, usize)>::new());
        while let Some((change, entry)) = entries.next_dfs()? {
            depth += change;
            open.truncate(open.partition_point(|&(outer, _)| outer < depth));
            let inlined = entry.tag() == gimli::DW_TAG_inlined_subroutine;
            if !inlined && entry.tag() != gimli::DW_TAG_subprogram {
                continue;
            }
            let number = |name| {
                entry.attr_value(name).map(|value| match value {
                    Some(AttributeValue::FileIndex(index)) => index,
                    other => other.and_then(|value| value.udata_value()).unwrap_or(0),
                })
            };
            let (file, line) = (
                first_file.saturating_add(number(gimli::DW_AT_call_file)? as usize),
                number(gimli::DW_AT_call_line)? as u32,
            );
            let call = open.last().filter(|_| inlined).map(|&(_, outer)| (outer, file, line));
            open.push((depth, self.scopes.len()));
            self.scopes.push(Scope { function: name(dwarf, unit, entry, MAX_HOPS), call });
            let mut ranges = dwarf.die_ranges(unit, entry)?;
            while let Some(range) = ranges.next()? {
                self.cover(range.begin / 4..range.end / 4);
            }
        }
        Ok(())
    }

    /// Gives these words to the newest scope. Inner scopes come later, and so win.
    fn cover(&mut self, words: Range<u64>) {
        if let Some(left) = self.allowance.checked_sub(words.end.saturating_sub(words.start)) {
            self.allowance = left;
            self.innermost.extend(words.map(|word| (word, self.scopes.len() - 1)));
        }
    }

    /// The instruction's own line, then each call that it was inlined at.
    pub fn at(&self, address: u64) -> Vec<SourceLine> {
        let row = self.rows.partition_point(|&(start, ..)| start <= address).checked_sub(1);
        let Some((_, mut file, mut line)) = row.map(|row| self.rows[row]) else { return Vec::new() };
        let (mut chain, mut scope) = (Vec::new(), self.innermost.get(&(address / 4)).map(|&scope| &self.scopes[scope]));
        loop {
            if let Some(file) = self.files.get(file).filter(|_| line != 0) {
                chain.push(SourceLine {
                    file: file.clone(),
                    line,
                    function: scope.and_then(|scope| scope.function.clone()),
                });
            }
            let Some((outer, call_file, call_line)) = scope.and_then(|scope| scope.call) else { return chain };
            (scope, file, line) = (Some(&self.scopes[outer]), call_file, call_line);
        }
    }
}

/// An entry's name, or that of the entry it refers to, through at most `hops` references.
fn name<'a>(dwarf: &Dwarf<Slice<'a>>, unit: &Unit<Slice<'a>>, entry: &Entry<'a, '_>, hops: u32) -> Option<String> {
    if let Some(name) = entry.attr_value(gimli::DW_AT_name).ok()? {
        return Some(dwarf.attr_string(unit, name).ok()?.to_string_lossy().into_owned());
    }
    let origin = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification]
        .into_iter()
        .find_map(|link| entry.attr_value(link).ok()?);
    let AttributeValue::UnitRef(offset) = origin? else { return None };
    name(dwarf, unit, &unit.entry(offset).ok()?, hops.checked_sub(1)?)
}
