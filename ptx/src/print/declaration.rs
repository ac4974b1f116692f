//! Variables with their initialisers, and the heads of functions, as PTX.

use super::{constant, joined, plus};
use crate::{Function, Initializer, Linkage, Module, Opaque, Parameter, Prototype, Relocation, Space, Storage};
use crate::{Tuning, Type, Variable};
use std::fmt::{Display, from_fn};

fn linkage(linkage: Linkage) -> &'static str {
    match linkage {
        Linkage::Internal => "",
        Linkage::Visible => ".visible ",
        Linkage::Extern => ".extern ",
        Linkage::Weak => ".weak ",
        Linkage::Common => ".common ",
    }
}

fn extent(storage: Storage) -> impl Display {
    from_fn(move |f| match (storage.is_array, storage.count) {
        (false, _) => Ok(()),
        (true, 0) => f.write_str("[]"),
        (true, count) => write!(f, "[{count}]"),
    })
}

pub(super) fn declarator(variable: &Variable) -> impl Display {
    from_fn(move |f| {
        write!(f, ".{} ", variable.space)?;
        match variable.opaque {
            Some(Opaque::Texture) => f.write_str(".texref")?,
            Some(Opaque::Sampler) => f.write_str(".samplerref")?,
            Some(Opaque::Surface) => f.write_str(".surfref")?,
            None => write!(f, ".align {} .{}", variable.storage.align, variable.storage.ty)?,
        }
        match variable.points_to {
            Some((Space::Generic, align)) => write!(f, " .ptr .align {align}")?,
            Some((space, align)) => write!(f, " .ptr .{space} .align {align}")?,
            None => {}
        }
        write!(f, " {}{}", variable.name, extent(variable.storage))
    })
}

fn tuning(tuning: &Tuning) -> impl Display {
    from_fn(move |f| {
        let shapes = [tuning.max_threads, tuning.required_threads, tuning.cluster];
        for (name, shape) in ["maxntid", "reqntid", "reqnctapercluster"].iter().zip(shapes) {
            shape.iter().try_for_each(|shape| write!(f, "\n.{name} {}", joined(shape)))?;
        }
        for (name, count) in [("minnctapersm", tuning.min_blocks), ("maxnreg", tuning.max_registers)] {
            count.iter().try_for_each(|count| write!(f, "\n.{name} {count}"))?;
        }
        let flags = [("explicitcluster", tuning.explicit_cluster), ("noreturn", tuning.no_return)];
        flags.iter().filter(|flag| flag.1).try_for_each(|(name, _)| write!(f, "\n.{name}"))
    })
}

pub(super) fn prototype(prototype: &Prototype) -> impl Display {
    let formal = |it: &Storage| format!(".param .align {} .{} _{}", it.align, it.ty, extent(*it));
    from_fn(move |f| {
        if !prototype.results.is_empty() {
            write!(f, "({}) ", joined(prototype.results.iter().map(formal)))?;
        }
        write!(f, "_ ({})", joined(prototype.parameters.iter().map(formal)))
    })
}

impl Module {
    pub(super) fn definition(&self, variable: &Variable) -> impl Display {
        from_fn(move |f| {
            write!(f, "{}{}", linkage(variable.linkage), declarator(variable))?;
            let Some(initializer) = &variable.initializer else { return Ok(()) };
            let values = self.initial_values(initializer, variable.storage.ty);
            if variable.storage.is_array {
                write!(f, " = {{{}}}", joined(&values))
            } else {
                write!(f, " = {}", values[0])
            }
        })
    }

    /// At least one.
    fn initial_values(&self, initializer: &Initializer, ty: Type) -> Vec<String> {
        let size = ty.bytes() as usize;
        let number = |bytes: &[u8]| bytes.iter().take(8).rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
        let zero = constant(0, ty).to_string();
        let mut values: Vec<_> =
            initializer.bytes.chunks(size).map(|it| constant(number(it), ty).to_string()).collect();
        for &Relocation { offset, size: bytes, byte, symbol, addend, generic } in &initializer.relocations {
            let (first, name, addend) = (offset as usize / size, self.name(symbol), plus(addend));
            let address = if generic { format!("generic({name}){addend}") } else { format!("{name}{addend}") };
            values.resize(values.len().max(first + usize::from(bytes).div_ceil(size)), zero.clone());
            if bytes > 1 && size > 1 {
                values[first] = address;
            } else {
                for (value, byte) in values[first..].iter_mut().zip(byte..byte + bytes) {
                    *value = format!("{:#X}({address})", 0xFFu64 << (8 * byte));
                }
            }
        }
        values.resize(values.len().max(1), zero);
        values
    }

    pub(super) fn head(&self, function: &Function) -> impl Display {
        let formal = move |parameter: &Parameter| match (*parameter, &function.body) {
            (Parameter::Memory(id), _) => declarator(&self[id]).to_string(),
            (Parameter::Register(id, ty), Some(body)) => format!(".reg .{ty} {}", body[id].name),
            (Parameter::Register(id, ty), None) => format!(".reg .{ty} p{}", id.index()),
        };
        from_fn(move |f| {
            write!(f, "{}{} ", linkage(function.linkage), if function.is_kernel { ".entry" } else { ".func" })?;
            if !function.results.is_empty() {
                write!(f, "({}) ", joined(function.results.iter().map(formal)))?;
            }
            write!(
                f,
                "{}({}){}",
                function.name,
                joined(function.parameters.iter().map(formal)),
                tuning(&function.tuning)
            )
        })
    }
}
