//! `.alias`: another name for a function.

use super::{Parsed, Parser};
use crate::{Operand, Symbol};

impl Parser<'_> {
    pub(super) fn alias(&mut self) -> Parsed {
        let at = self.cursor.offset();
        self.cursor.eat_directive("alias");
        let alias = self.function_name()?;
        self.cursor.expect(b',')?;
        let target = self.function_name()?;
        self.cursor.expect(b';')?;
        let [from, to] = [alias, target].map(|id| &self.module[id]);
        if from.body.is_some() || from.alias_of.is_some() || to.alias_of.is_some() || alias == target {
            return self.complain(at, "an alias has no body of its own, and names a function that is no alias");
        }
        if !self.module.prototype(alias).agrees_with(&self.module.prototype(target)) {
            return self.complain(at, "an alias needs the parameters and results of the function that it names");
        }
        self.module.functions[alias.index()].alias_of = Some(target);
        Ok(())
    }

    /// The function that an alias names may be defined after it, but must be defined, and so is no alias itself.
    pub(super) fn check_aliases(&mut self) -> Parsed {
        for id in self.module.function_ids() {
            if let Some(target) = self.module[id].alias_of.filter(|&target| self.module[target].body.is_none()) {
                self.module.functions[id.index()].alias_of = None;
                let (alias, target) = (&self.module[id], &self.module[target].name);
                let message = format!("`{}` is an alias of `{target}`, which has no body in this module", alias.name);
                self.complain(alias.span.start(), message)?;
            }
        }
        Ok(())
    }

    /// Makes every use of an alias name the function itself.
    pub(super) fn resolve_aliases(&mut self) {
        let aliases: Vec<_> = self.module.functions.iter().map(|function| function.alias_of).collect();
        if aliases.iter().all(Option::is_none) {
            return;
        }
        let resolve = |symbol: &mut Symbol| {
            if let Symbol::Function(id) = symbol {
                *id = aliases[id.index()].unwrap_or(*id);
            }
        };
        let bodies = self.module.functions.iter_mut().filter_map(|function| function.body.as_mut());
        for operand in bodies.flat_map(|body| &mut body.instructions).flat_map(|it| &mut it.operands) {
            let scalars =
                if let Operand::Vector(elements) = operand { elements } else { std::slice::from_mut(operand) };
            for scalar in scalars {
                if let Operand::Symbol(symbol, _) = scalar {
                    resolve(symbol);
                }
            }
        }
        let initializers = self.module.variables.iter_mut().filter_map(|variable| variable.initializer.as_mut());
        initializers.flat_map(|it| &mut it.relocations).for_each(|relocation| resolve(&mut relocation.symbol));
    }
}
