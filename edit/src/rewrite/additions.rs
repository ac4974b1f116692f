//! The edits that only add: shared arrays, guards, the prep kernel and a new block shape.

use super::Editor;
use crate::ambient::{NamedArray, ambient, prepared_name, shared_arrays};
use crate::every;
use crate::glue;
use crate::kernel::prep_name;
use crate::recipe::{Function, Prep, Role};
use crate::signature::{Argument, Kind, Signature, Style};
use rustc_hash::FxHashSet;
use splice_ptx::Type;
use splice_support::Result;

impl Editor<'_> {
    pub(super) fn add_shared_arrays(&mut self) -> Result<()> {
        let (arrays, arch) = (shared_arrays(self.recipe, self.kernel), self.recipe.arch);
        let (own, added) = arrays.split_at(self.kernel.shared_arrays.len());
        let mut names: FxHashSet<_> = own.iter().map(|array| &array.name).collect();
        let mut total: u64 = own.iter().map(|array| array.bytes).sum();
        let most = arch.facts().lds_per_workgroup;
        for (NamedArray { name, symbol, bytes }, wanted) in added.iter().zip(&self.recipe.shared) {
            if !names.insert(name) {
                let message = format!("there is a shared array `{name}` already");
                return Err(wanted.name.error(message).help("choose another name"));
            }
            total += bytes;
            if total > most.into() {
                let message = format!("this makes {total} bytes of shared memory, and {arch} has {most} for a block");
                return Err(wanted.name.error(message).help("make the array smaller, or use one of the kernel's own"));
            }
            let declaration = format!("\t.shared .align {} .b8 {symbol}[{bytes}];\n", wanted.align);
            self.patch.insert(self.kernel.entry_offset(), declaration);
        }
        Ok(())
    }

    /// Calls a function that takes only ambient roles, and gives `result` if there is one.
    fn ambient_call(&mut self, function: &Function, defaults: &[Role], result: Option<String>) -> Result<String> {
        let has_parameters = !self.kernel.function().parameters.is_empty();
        let defaults = defaults.iter().filter(|role| has_parameters || **role != Role::Params);
        let roles =
            function.takes.clone().unwrap_or_else(|| defaults.map(|role| function.name.with(role.clone())).collect());
        let taken = every(roles.iter().map(|role| ambient(role, self.recipe, self.kernel)))?;
        let (takes, inputs): (Vec<_>, Vec<_>) = taken.into_iter().unzip();
        let gives = result.iter().map(|_| Argument::new(&Role::Result, Kind::Scalar(Type::Pred))).collect();
        let style = if result.is_some() { Style::Predicate } else { Style::Plain };
        let outputs: Vec<_> = result.into_iter().map(|register| vec![(register, Type::Pred)]).collect();
        let glue = self.declare(&Signature::new(function, takes, gives, style));
        Ok(glue::ptx::call(&glue, &self.kernel.prefix, &inputs, &outputs))
    }

    pub(super) fn add_guards(&mut self) -> Result<()> {
        for (index, guard) in self.recipe.guards.iter().enumerate() {
            let stays = format!("%{}stays{index}", self.kernel.prefix);
            let call = self.ambient_call(guard, &[Role::Params], Some(stays.clone()))?;
            self.patch.insert(self.kernel.entry_offset(), format!("\t.reg .pred {stays};\n{call}\t@!{stays} ret;\n"));
        }
        Ok(())
    }

    pub(super) fn add_prep_kernel(&mut self) -> Result<()> {
        let Some(prep) = &self.recipe.prep else { return Ok(()) };
        let (module, function) = (self.kernel.module, self.kernel.function());
        let name = prep_name(&function.name);
        if let Some(id) = module.function(&name) {
            let error = prep.function.name.error(format!("the module has a `{name}` already"));
            return Err(error.related("it is here", module.place(module[id].span)));
        }
        let (_, bytes) = module.parameter_layout(self.kernel.id);
        if let Some(key) = prep.key.as_ref().filter(|key| key.value % 8 != 0 || key.value.saturating_add(8) > bytes) {
            return Err(key
                .error(format!(
                    "there are no eight aligned bytes at offset {} of a {bytes}-byte parameter block",
                    key.value
                ))
                .help("give the offset of the weights' pointer"));
        }
        if let Some(shared) = prep.function.takes.iter().flatten().find(|role| matches!(role.value, Role::Shared(_))) {
            return Err(shared
                .error("a prep kernel cannot reach another kernel's shared memory")
                .help("declare a `__shared__` array in the HIP"));
        }
        let call = self.ambient_call(&prep.function, &[Role::Params, Role::Prepared], None)?;
        let buffer = format!(".visible .global .align 256 .b8 {}[{}];\n", prepared_name(self.kernel), prep.bytes);
        self.patch.insert(function.span.start(), buffer);
        let (parameters, bound) = (module.text(function.parameter_list), required(Prep::BLOCK));
        self.patch.insert(
            function.span.end(),
            format!("\n.visible .entry {name}{parameters}\n{bound}{{\n{call}\tret;\n}}\n"),
        );
        Ok(())
    }

    /// The old block's bounds, and the register limits that went with them, give way to the new shape.
    pub(super) fn change_block(&mut self) {
        let Some(block) = self.recipe.shape.as_ref().and_then(|shape| shape.block) else { return };
        let directives = self.kernel.function().tuning.span.range();
        if !directives.is_empty() {
            self.patch.remove(directives);
        }
        self.patch.insert(self.kernel.body.span().start(), required(block));
    }
}

fn required([x, y, z]: [u32; 3]) -> String {
    format!(".reqntid {x}, {y}, {z}\n")
}
