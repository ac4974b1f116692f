//! A kernel's entry: NVIDIA's parameter layout, and its launch bounds.

use super::Lowering;
use super::body::Frame;
use crate::survey::threads_in;
use splice_llvm::{I8, Linkage, Memory, Ty, Value};
use splice_ptx::{FuncId, Parameter, Storage, VarId};

const MOST_THREADS: u64 = splice_arch::MOST_THREADS as u64;

/// Whether a parameter is a plain integer to LLVM, which then lays it out as NVIDIA does.
fn is_plain(storage: Storage) -> bool {
    !storage.is_array && u64::from(storage.align) == storage.size() && (8..=64).contains(&storage.ty.bits())
}

impl<'u> Lowering<'u> {
    pub(super) fn declare_kernel(&self, id: FuncId) -> Value<'u> {
        let kernel = &self.module[id];
        let storages: Vec<_> = kernel.parameters.iter().map(|&parameter| self.module.storage(parameter)).collect();
        let ty = |&storage: &Storage| {
            if is_plain(storage) { Ty::int(storage.ty.bits()) } else { Ty::Pointer(Memory::CONSTANT) }
        };
        let function = self.unit.add_function(&kernel.name, Ty::Void, &storages.iter().map(ty).collect::<Vec<_>>());
        function.make_kernel();
        function.set_linkage(Linkage::Exported);
        for (index, &storage) in storages.iter().enumerate().filter(|(_, storage)| !is_plain(**storage)) {
            function.pass_in_place(index, self.unit.array_type(I8, storage.size()), storage.align);
        }
        let bound = kernel.tuning.required_threads.or(kernel.tuning.max_threads);
        let threads = bound.map_or(MOST_THREADS, threads_in);
        function.set_attribute("amdgpu-flat-work-group-size", &format!("1,{}", threads.clamp(1, MOST_THREADS)));
        function
    }

    /// The start of the running kernel's parameters.
    pub(super) fn parameter_block(&self) -> Value<'u> {
        self.unit.intrinsic("llvm.amdgcn.kernarg.segment.ptr", &[], &[])
    }
}

impl<'u> Frame<'_, 'u> {
    pub(super) fn receive_kernel_parameters(&mut self, function: Value<'u>) {
        let module = self.lowering.module;
        let placed = module[self.id].parameters.iter().zip(module.parameter_layout(self.id).0);
        for ((&parameter, offset), value) in placed.zip(function.parameters()) {
            let Parameter::Memory(id) = parameter else { continue };
            if is_plain(module[id].storage) {
                self.variable(id).store(value);
                self.parameter_offsets.insert(id, offset);
            } else {
                self.variables.insert(id, value);
            }
        }
    }

    /// A plain parameter is read from a copy, but its address has to be in the parameter block.
    pub(super) fn kernel_parameter_address(&self, id: VarId) -> Option<Value<'u>> {
        self.parameter_offsets.get(&id).map(|&offset| self.lowering.parameter_block().offset(offset))
    }
}
