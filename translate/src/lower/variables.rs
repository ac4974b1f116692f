//! Variables outside the stack. Each kernel has its own shared ones. Global and constant ones are declared by the
//! kernels and defined once, in an object of their own.

use crate::survey::Program;
use splice_llvm::{I8, I64, Linkage, Memory, Ty, Unit, Value};
use splice_ptx::{FuncId, Module, Relocation, Space, Symbol, VarId, Variable};

pub(super) fn memory(space: Space) -> Memory {
    match space {
        Space::Generic => Memory::FLAT,
        Space::Global => Memory::GLOBAL,
        Space::Shared => Memory::LDS,
        Space::Local => Memory::PRIVATE,
        Space::Const | Space::Param => Memory::CONSTANT,
    }
}

/// What stands for a function's address: not null, and aligned, as a pointer to a C++ member function needs.
pub(super) fn function_address(id: FuncId) -> u64 {
    16 * (id.index() as u64 + 1)
}

/// Two functions may each have a variable of one name.
fn symbol(module: &Module, id: VarId) -> String {
    let variable = &module[id];
    match variable.owner {
        _ if variable.is_dynamic_shared() => "dynamic.shared".to_owned(),
        Some(_) => format!("{}.{}", variable.name, id.index()),
        None => variable.name.clone(),
    }
}

pub(super) fn declare<'u>(unit: &'u Unit, program: &Program<'_>, id: VarId) -> Value<'u> {
    let (variable, name) = (&program.module[id], symbol(program.module, id));
    if let Some(known) = unit.variable(&name) {
        return known;
    }
    let ty = unit.array_type(I8, variable.storage.size());
    let value = unit.add_variable(&name, ty, memory(variable.space));
    if variable.is_dynamic_shared() {
        return value.aligned(program.dynamic_alignment);
    }
    if variable.space == Space::Shared {
        value.leave_unwritten(ty);
        value.set_linkage(Linkage::Internal);
    } else {
        value.set_linkage(Linkage::Exported);
    }
    value.aligned(variable.storage.align)
}

/// Whether the module gives the variable its storage in device memory.
pub(crate) fn is_data(variable: &Variable) -> bool {
    matches!(variable.space, Space::Global | Space::Const)
        && variable.linkage != splice_ptx::Linkage::Extern
        && variable.opaque.is_none()
}

/// Whether a loader can fill it in.
pub(crate) fn is_loadable(module: &Module, relocation: &Relocation) -> bool {
    match relocation.symbol {
        Symbol::Function(_) => true,
        Symbol::Variable(id) => relocation.size == 8 && is_data(&module[id]),
    }
}

/// Defines the module's global and constant variables.
pub(crate) fn define_data(unit: &Unit, program: &Program<'_>) {
    let module = program.module;
    for id in module.variable_ids().filter(|&id| is_data(&module[id])) {
        let (variable, name) = (&module[id], symbol(module, id));
        let contents = contents(unit, program, variable);
        let definition = unit.add_variable("", contents.ty(), memory(variable.space)).aligned(variable.storage.align);
        definition.initialise(Some(contents));
        definition.set_linkage(Linkage::Exported);
        if let Some(declaration) = unit.variable(&name) {
            declaration.replace_uses(definition);
            declaration.delete_variable();
        }
        definition.set_name(&name);
    }
}

fn contents<'u>(unit: &'u Unit, program: &Program<'_>, variable: &Variable) -> Value<'u> {
    let (bytes, relocations) =
        variable.initializer.as_ref().map_or((&[][..], &[][..]), |it| (&it.bytes, &it.relocations));
    let stretch = |from: u64, to: u64| {
        let given = &bytes[bytes.len().min(from as usize)..bytes.len().min(to as usize)];
        [unit.bytes(given), unit.zero(unit.array_type(I8, to - from - given.len() as u64))]
    };
    let (mut parts, mut end) = (Vec::new(), 0);
    // A kernel that could see one of the others is refused.
    for relocation in relocations.iter().filter(|it| is_loadable(program.module, it)) {
        parts.extend(stretch(end, relocation.offset));
        parts.push(match relocation.symbol {
            Symbol::Variable(id) => declare(unit, program, id).offset(relocation.addend).view(I64),
            Symbol::Function(id) => {
                let address = function_address(id).wrapping_add_signed(relocation.addend);
                unit.int(Ty::int(8 * u32::from(relocation.size)), address >> (8 * relocation.byte))
            }
        });
        end = relocation.offset + u64::from(relocation.size);
    }
    parts.extend(stretch(end, variable.storage.size().max(end)));
    unit.packed(&parts)
}
