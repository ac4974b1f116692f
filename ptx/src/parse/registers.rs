//! Gives each register its id at its first use, so that declaring two billion costs nothing.

use super::{Parsed, Parser, SMALL_KERNEL, lex, past_limit};
use crate::{RegId, Register, RegisterDeclaration, limits};
use rustc_hash::FxHashMap;

/// The names of a vector's elements.
pub const ELEMENTS: [&str; 4] = ["x", "y", "z", "w"];

/// The ids of one function's registers; [`RegId::CARRY`] stands for none yet.
pub struct RegisterIds {
    /// For each declaration, where its registers start in `dense`, if they are there.
    starts: Vec<Option<usize>>,
    dense: Vec<RegId>,
    /// The rest, by declaration and number.
    sparse: FxHashMap<(u32, usize), RegId>,
    /// How many more entries `dense` may be given, in this function and all later ones.
    budget: usize,
}

impl RegisterIds {
    /// Compilers use most of what they declare, and a text can name only so many registers.
    pub fn for_text(bytes: usize) -> Self {
        let (starts, dense) = (Vec::with_capacity(SMALL_KERNEL), Vec::with_capacity(SMALL_KERNEL));
        Self { starts, dense, sparse: FxHashMap::default(), budget: bytes / 4 }
    }

    pub fn begin_function(&mut self) {
        self.starts.clear();
        self.dense.clear();
        self.sparse = FxHashMap::default();
    }

    pub fn declare(&mut self, declaration: &RegisterDeclaration) {
        let count = declaration.range.unwrap_or(1) as usize * usize::from(declaration.elements);
        self.starts.push((count <= self.budget).then_some(self.dense.len()));
        if count <= self.budget {
            self.budget -= count;
            self.dense.resize(self.dense.len() + count, RegId::CARRY);
        }
    }

    #[inline(always)]
    fn entry(&mut self, declaration: u32, number: usize) -> &mut RegId {
        match self.starts[declaration as usize] {
            Some(start) => &mut self.dense[start + number],
            None => self.sparse.entry((declaration, number)).or_insert(RegId::CARRY),
        }
    }
}

impl Parser<'_> {
    /// Takes what nearly every operand is, and nothing else: a scalar register such as `%r12`, with no suffix.
    #[inline(always)]
    pub(super) fn plain_register(&mut self) -> Option<RegId> {
        let (rest, (prefix, index)) = lex::numbered_name(self.cursor.rest()).ok()?;
        let declaration = self.names.recent_declaration(prefix, index)?;
        let is_scalar = self.body.declarations[declaration as usize].elements == 1;
        if !is_scalar || !matches!(rest.first(), Some(b',' | b';' | b'}' | b']')) {
            return None;
        }
        let (start, length) = (self.cursor.offset(), self.cursor.rest().len() - rest.len());
        let id = match *self.register_ids.entry(declaration, index as usize) {
            RegId::CARRY => self.register_id(&self.cursor.text()[start..start + length], declaration, index, 0).ok()?,
            id => id,
        };
        self.cursor.advance(length);
        Some(id)
    }

    /// The id of a declared register, or of one element of it.
    pub(super) fn register_id(&mut self, name: &str, declaration: u32, index: u32, element: u8) -> Parsed<RegId> {
        let (declared, registers) = (&self.body.declarations[declaration as usize], &mut self.body.registers);
        let number = index as usize * usize::from(declared.elements) + usize::from(element);
        let id = self.register_ids.entry(declaration, number);
        if *id == RegId::CARRY {
            if registers.len() > limits::REGISTERS {
                return past_limit(self.cursor.token_end(), "the function uses too many registers", limits::REGISTERS);
            }
            let name = match declared.elements {
                1 => name.into(),
                _ => format!("{name}.{}", ELEMENTS[usize::from(element)]).into(),
            };
            *id = RegId::new(registers.len());
            registers.push(Register { name, ty: declared.ty, scope: declared.scope });
        }
        Ok(*id)
    }
}
