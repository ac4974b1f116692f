//! What each name means in the scopes that are open.

use super::lex::{self, Prefix};
use super::{Fault, Parsed, SMALL_KERNEL, fault};
use crate::{LabelId, RegId, ScopeId, Symbol, VarId};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Compilers declare one range for each type of register, so few are open at a time.
const USUAL_RANGES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// Number `index` of those that `Body::declarations[declaration]` declares.
    Register {
        declaration: u32,
        index: u32,
    },
    Parameter(RegId),
    Symbol(Symbol),
    /// A list of branch targets or callees, or a prototype.
    Table(LabelId),
}

#[derive(Clone, Copy)]
struct Binding {
    meaning: Meaning,
    depth: usize,
}

/// A `%r<N>`. It hides only the first `count` names of the range `outer`.
struct Range<'a> {
    prefix: &'a str,
    /// The prefix, if it is as compilers write them.
    packed: Option<Prefix>,
    count: u32,
    /// What the name with number 0 means.
    first: Meaning,
    depth: usize,
    outer: Option<usize>,
}

struct Open {
    id: ScopeId,
    hidden: usize,
    ranges: usize,
}

pub struct Names<'a> {
    bindings: FxHashMap<&'a str, Binding>,
    /// For each name declared in an open scope, what it meant before.
    hidden: Vec<(&'a str, Option<Binding>)>,
    ranges: Vec<Range<'a>>,
    innermost_range: FxHashMap<&'a str, usize>,
    /// For each depth and prefix, the least number among the names such as `%r1` that are declared singly.
    least_single: FxHashMap<(usize, &'a str), u32>,
    open: Vec<Open>,
}

/// `%r12` as `%r` and 12.
#[inline]
fn numbered(name: &str) -> Option<(&str, u32)> {
    let digits = name.bytes().rev().take_while(u8::is_ascii_digit).count();
    let (prefix, digits) = name.split_at(name.len() - digits);
    Some((prefix, digits.parse().ok()?))
}

impl<'a> Names<'a> {
    pub fn new() -> Self {
        Self {
            bindings: FxHashMap::with_capacity_and_hasher(SMALL_KERNEL, FxBuildHasher),
            hidden: Vec::with_capacity(SMALL_KERNEL),
            ranges: Vec::with_capacity(USUAL_RANGES),
            innermost_range: FxHashMap::with_capacity_and_hasher(USUAL_RANGES, FxBuildHasher),
            least_single: FxHashMap::default(),
            open: Vec::new(),
        }
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// `None` at module level.
    #[inline]
    pub fn scope(&self) -> Option<ScopeId> {
        self.open.last().map(|open| open.id)
    }

    pub fn open(&mut self, id: ScopeId) {
        self.open.push(Open { id, hidden: self.hidden.len(), ranges: self.ranges.len() });
    }

    pub fn close(&mut self) {
        let depth = self.depth();
        let Some(open) = self.open.pop() else { return };
        for (name, before) in self.hidden.drain(open.hidden..).rev() {
            if let Some((prefix, _)) = numbered(name) {
                self.least_single.remove(&(depth, prefix));
            }
            match before {
                Some(binding) => self.bindings.insert(name, binding),
                None => self.bindings.remove(name),
            };
        }
        for range in self.ranges.drain(open.ranges..).rev() {
            match range.outer {
                Some(outer) => self.innermost_range.insert(range.prefix, outer),
                None => self.innermost_range.remove(range.prefix),
            };
        }
    }

    fn innermost(&self, prefix: &str) -> Option<&Range<'a>> {
        self.innermost_range.get(prefix).map(|&index| &self.ranges[index])
    }

    /// A short cut to [`Self::meaning`] for a name such as `%r12`: its declaration, if it is a register of one of the
    /// last few ranges and nothing can hide it.
    #[inline(always)]
    pub fn recent_declaration(&self, prefix: Prefix, number: u32) -> Option<u32> {
        let recent = &self.ranges[self.ranges.len().saturating_sub(USUAL_RANGES)..];
        let range = recent.iter().rfind(|range| range.packed == Some(prefix))?;
        let Meaning::Register { declaration, .. } = range.first else { return None };
        let may_be_hidden = self.open.get(range.depth).is_some_and(|inner| inner.hidden < self.hidden.len());
        (number < range.count && !may_be_hidden).then_some(declaration)
    }

    #[inline]
    fn binding(&self, name: &str) -> Option<Binding> {
        let in_range = numbered(name).and_then(|(prefix, index)| {
            let mut range = self.innermost(prefix)?;
            while index >= range.count {
                range = &self.ranges[range.outer?];
            }
            let meaning = match range.first {
                Meaning::Register { declaration, .. } => Meaning::Register { declaration, index },
                Meaning::Symbol(Symbol::Variable(first)) => {
                    Meaning::Symbol(Symbol::Variable(VarId::new(first.index() + index as usize)))
                }
                other => other,
            };
            Some(Binding { meaning, depth: range.depth })
        });
        match in_range {
            Some(binding) if binding.depth == self.depth() => Some(binding),
            Some(binding) => Some(*self.bindings.get(name).filter(|it| it.depth > binding.depth).unwrap_or(&binding)),
            None => self.bindings.get(name).copied(),
        }
    }

    #[inline]
    pub fn meaning(&self, name: &str) -> Option<Meaning> {
        self.binding(name).map(|binding| binding.meaning)
    }

    /// What the innermost scope itself has declared a name to be.
    pub fn local_meaning(&self, name: &str) -> Option<Meaning> {
        self.binding(name).filter(|binding| binding.depth == self.depth()).map(|binding| binding.meaning)
    }

    pub fn declare(&mut self, name: &'a str, at: usize, meaning: Meaning) -> Parsed {
        if self.local_meaning(name).is_some() {
            return fault(at, format!("`{name}` is declared twice"));
        }
        let before = self.bindings.insert(name, Binding { meaning, depth: self.depth() });
        self.hidden.push((name, before));
        if let Some((prefix, number)) = numbered(name) {
            let least = self.least_single.entry((self.depth(), prefix)).or_insert(number);
            *least = number.min(*least);
        }
        Ok(())
    }

    pub fn declare_range(&mut self, prefix: &'a str, at: usize, count: u32, first: Meaning) -> Parsed {
        let outer = self.innermost_range.get(prefix).copied();
        if outer.is_some_and(|outer| self.ranges[outer].depth == self.depth()) {
            return fault(at, format!("`{prefix}<...>` is declared twice"));
        }
        if let Some(number) = self.least_single.get(&(self.depth(), prefix)).filter(|&&number| number < count) {
            return fault(at, format!("`{prefix}{number}` is declared twice"));
        }
        self.innermost_range.insert(prefix, self.ranges.len());
        let packed = lex::prefix(prefix.as_bytes()).ok().and_then(|(rest, packed)| rest.is_empty().then_some(packed));
        self.ranges.push(Range { prefix, packed, count, first, depth: self.depth(), outer });
        Ok(())
    }

    #[cold]
    pub fn unknown<T>(&self, name: &str, at: usize) -> Parsed<T> {
        /// Keeps the search for a near name from making many faults slow.
        const SEARCHED: usize = 500;
        let range = numbered(name).and_then(|(prefix, _)| self.innermost(prefix));
        let help = match range {
            Some(Range { prefix, count, .. }) => Some(format!("`{prefix}<{count}>` declares those below {count}")),
            None => splice_support::nearest(name, self.hidden.iter().rev().take(SEARCHED).map(|entry| entry.0))
                .map(|near| format!("did you mean `{near}`?")),
        };
        Err(Box::new(Fault { at, message: format!("`{name}` is not declared here"), help, fatal: false }))
    }
}
