//! The tree as PTX text, which parses to the same tree. Comments and source locations are not in the tree.

mod body;
mod declaration;
mod instruction;

use crate::{FuncId, Function, Module, Type, VarId, Variable};
use declaration::declarator;
use std::fmt::{self, Display, Formatter, from_fn};

fn joined<T: Display>(items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    from_fn(move |f| {
        let mut numbered = items.clone().into_iter().enumerate();
        numbered.try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { ", " }))
    })
}

fn constant(bits: u64, ty: Type) -> impl Display {
    from_fn(move |f| match ty {
        Type::F32 => write!(f, "0f{bits:08X}"),
        Type::F64 => write!(f, "0d{bits:016X}"),
        _ => write!(f, "{bits}"),
    })
}

fn plus(offset: i64) -> impl Display {
    from_fn(move |f| if offset == 0 { Ok(()) } else { write!(f, "+{offset}") })
}

/// What stands at module level, in the order in which it must be written.
enum Item {
    Prototype(FuncId),
    Function(FuncId),
    Extern(VarId),
    Variable(VarId),
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, ".version {}.{}", self.version.major, self.version.minor)?;
        writeln!(f, ".target {}", joined([&self.target.name].into_iter().chain(&self.target.options)))?;
        writeln!(f, ".address_size {}", self.address_size)?;
        let mut items = Vec::new();
        let mut locals = vec![Vec::new(); self.functions.len()];
        for id in self.function_ids() {
            let Function { first_declared, span, .. } = self[id];
            items.extend((first_declared < span.start()).then_some((first_declared, Item::Prototype(id))));
            items.push((span.start(), Item::Function(id)));
        }
        for id in self.variable_ids() {
            let Variable { first_declared, span, owner, .. } = self[id];
            match owner {
                Some((function, _)) => locals[function.index()].push(&self[id]),
                None => {
                    items.extend((first_declared < span.start()).then_some((first_declared, Item::Extern(id))));
                    items.push((span.start(), Item::Variable(id)));
                }
            }
        }
        items.sort_by_key(|item| item.0);
        for (_, item) in items {
            match item {
                Item::Extern(id) => writeln!(f, ".extern {};", declarator(&self[id]))?,
                Item::Variable(id) => writeln!(f, "{};", self.definition(&self[id]))?,
                Item::Function(id) if let Some(body) = &self[id].body => {
                    writeln!(f, "\n{}", self.head(&self[id]))?;
                    self.write_body(f, body, &locals[id.index()])?;
                }
                Item::Prototype(id) | Item::Function(id) => writeln!(f, "{};", self.head(&self[id]))?,
            }
        }
        let mut aliases = self.functions.iter().filter_map(|function| Some((&function.name, function.alias_of?)));
        aliases.try_for_each(|(name, target)| writeln!(f, ".alias {name}, {};", self[target].name))
    }
}
