//! Line tables.

use crate::strings::copy;
use crate::{Unit, Value};
use llvm_sys::debuginfo::LLVMDIFlagZero;
use llvm_sys::debuginfo::LLVMDWARFEmissionKind::LLVMDWARFEmissionKindLineTablesOnly;
use llvm_sys::debuginfo::LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageC;
use llvm_sys::prelude::*;
use std::cell::Cell;
use std::ptr::{null, null_mut};

/// Ties the instructions that a unit builds to the lines of one file, until it is dropped.
pub struct Lines<'u> {
    unit: &'u Unit,
    builder: LLVMDIBuilderRef,
    file: LLVMMetadataRef,
    function: Cell<Option<LLVMMetadataRef>>,
}

impl<'u> Lines<'u> {
    /// Starts a table for the file at this path.
    pub fn new(unit: &'u Unit, path: &str) -> Self {
        const PRODUCER: &str = "splice";
        unit.default_flag("Debug Info Version", llvm!(LLVMDebugMetadataVersion()));
        unit.default_flag("Dwarf Version", 5);
        let builder = llvm!(LLVMCreateDIBuilder(unit.module));
        let file = llvm!(LLVMDIBuilderCreateFile(builder, path.as_ptr().cast(), path.len(), null(), 0));
        #[rustfmt::skip]
        let _ = llvm!(LLVMDIBuilderCreateCompileUnit(
            builder, LLVMDWARFSourceLanguageC, file, PRODUCER.as_ptr().cast(), PRODUCER.len(), 1, null(), 0, 0, null(),
            0, LLVMDWARFEmissionKindLineTablesOnly, 0, 0, 0, null(), 0, null(), 0,
        ));
        Self { unit, builder, file, function: Cell::new(None) }
    }

    /// Goes on in a function that starts on this line.
    pub fn begin(&self, function: Value<'u>, name: &str, line: u32) {
        let ty = llvm!(LLVMDIBuilderCreateSubroutineType(self.builder, self.file, null_mut(), 0, LLVMDIFlagZero));
        #[rustfmt::skip]
        let scope = llvm!(LLVMDIBuilderCreateFunction(
            self.builder, self.file, name.as_ptr().cast(), name.len(), null(), 0, self.file, line, ty, 0, 1, line,
            LLVMDIFlagZero, 1,
        ));
        self.unit.own(function);
        llvm!(LLVMSetSubprogram(function.raw_function(), scope));
        self.function.set(Some(scope));
        self.at(line);
    }

    /// Goes on at a line of the function that was begun.
    pub fn at(&self, line: u32) {
        let scope = self.function.get().expect("a line lies in a function");
        let place = llvm!(LLVMDIBuilderCreateDebugLocation(self.unit.context, line, 0, scope, null_mut()));
        llvm!(LLVMSetCurrentDebugLocation2(self.unit.builder, place));
    }
}

impl Drop for Lines<'_> {
    fn drop(&mut self) {
        self.unit.on_no_line();
        llvm!(LLVMDIBuilderFinalize(self.builder));
        llvm!(LLVMDisposeDIBuilder(self.builder));
    }
}

impl Unit {
    /// Gives what is built next the line of an instruction.
    pub fn on_line_of(&self, instruction: Value<'_>) {
        self.own(instruction);
        let place = llvm!(LLVMInstructionGetDebugLoc(instruction.raw_instruction()));
        llvm!(LLVMSetCurrentDebugLocation2(self.builder, place));
    }

    /// Gives what is built next no line, as a function that has no source needs.
    pub fn on_no_line(&self) {
        llvm!(LLVMSetCurrentDebugLocation2(self.builder, null_mut()));
    }

    /// Removes all debug information.
    pub fn strip_lines(&self) {
        llvm!(LLVMStripModuleDebugInfo(self.module));
    }
}

impl Value<'_> {
    /// The file, line and column that this came from, if it is an instruction that has them.
    pub fn origin(self) -> Option<(String, usize, usize)> {
        let (raw, mut length) = (self.is_instruction().then_some(self.raw)?, 0);
        let path = llvm!(LLVMGetDebugLocFilename(raw, &mut length));
        let (line, column) = (llvm!(LLVMGetDebugLocLine(raw)), llvm!(LLVMGetDebugLocColumn(raw)));
        (length > 0 && line > 0).then(|| (copy(path, length as usize), line as usize, column as usize))
    }
}
