//! The inside of a function: instructions in one flat list, with the scopes, labels and registers beside them.

use crate::{FuncId, InstId, InstRange, Instruction, LabelId, Op, Operand, RegId, ScopeId, Span, Storage, Type};
use smol_str::SmolStr;
use std::ops::Index;

/// Index it with an [`InstId`], a [`RegId`], a [`LabelId`] or a [`ScopeId`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Body {
    /// Control that runs past the last one returns.
    pub instructions: Vec<Instruction>,
    /// [`RegId::CARRY`], then the register parameters, then the rest by first use.
    pub registers: Vec<Register>,
    /// The registers that hold the function's results, and so are read when it returns.
    pub returned: Vec<RegId>,
    pub declarations: Vec<RegisterDeclaration>,
    pub labels: Vec<Label>,
    /// In the order of their opening braces, from [`ScopeId::BODY`].
    pub scopes: Vec<Scope>,
    pub pragmas: Vec<Pragma>,
}

/// A scalar register. Each element of a `.reg .v4` is one, named `v.x` to `v.w`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Register {
    /// Means this register inside `scope`, after its declaration, unless an inner scope declares the name again.
    pub name: SmolStr,
    pub ty: Type,
    pub scope: ScopeId,
}

/// One name or range of names in a `.reg` directive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegisterDeclaration {
    pub name: Box<str>,
    /// The `N` of `%r<N>`.
    pub range: Option<u32>,
    pub ty: Type,
    /// 1, or the `N` of `.vN`.
    pub elements: u8,
    pub scope: ScopeId,
    /// The instruction that it stands before.
    pub position: InstId,
    /// The whole directive.
    pub span: Span,
}

/// A pair of braces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    /// With those of the scopes inside it.
    pub instructions: InstRange,
    /// From `{` to `}`, both included.
    pub span: Span,
}

/// A name and a colon.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub name: Box<str>,
    pub kind: LabelKind,
    /// The instruction that it stands before; at the end of the body, one past the last.
    pub position: InstId,
    pub scope: ScopeId,
    /// The name and its colon, and the directive if it names one.
    pub span: Span,
}

/// What a label names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LabelKind {
    /// A place to branch to.
    Code,
    /// `.branchtargets`, for `brx.idx`.
    Targets(Vec<LabelId>),
    /// `.callprototype`, for an indirect call.
    Prototype(Prototype),
    /// `.calltargets`, for an indirect call.
    Callees(Vec<FuncId>),
}

/// The results and parameters of a function, without their names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prototype {
    pub results: Vec<Storage>,
    pub parameters: Vec<Storage>,
}

/// One string of a `.pragma`, such as `nounroll`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pragma {
    pub text: Box<str>,
    /// The instruction that it stands before.
    pub position: InstId,
}

impl Body {
    pub fn range(&self) -> InstRange {
        InstRange::new(0..self.instructions.len())
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (InstId, &Instruction)> + ExactSizeIterator {
        self.range().iter().zip(&self.instructions)
    }

    /// From `{` to `}`, both included.
    pub fn span(&self) -> Span {
        self[ScopeId::BODY].span
    }

    /// The code labels that an instruction may branch to; for `brx.idx`, in the order of its table.
    pub fn targets<'a>(&'a self, instruction: &'a Instruction) -> &'a [LabelId] {
        match (instruction.op(), instruction.sources()) {
            (Op::Bra { .. }, [Operand::Label(label)]) => std::slice::from_ref(label),
            (Op::Brx, [_, Operand::Label(table)]) => match &self[*table].kind {
                LabelKind::Targets(labels) => labels,
                _ => &[],
            },
            _ => &[],
        }
    }

    /// A scope, then those around it.
    pub(crate) fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    /// The innermost scope that holds an offset of the text.
    fn scope_at(&self, offset: usize) -> ScopeId {
        let opened = self.scopes.partition_point(|scope| scope.span.start() < offset);
        let last = ScopeId::new(opened.saturating_sub(1));
        self.enclosing(last).find(|&scope| offset < self[scope].span.end()).unwrap_or(ScopeId::BODY)
    }

    /// The declaration that gives a register's name its meaning in text inserted at `offset`.
    fn declaration_at(&self, name: &str, offset: usize) -> Option<&RegisterDeclaration> {
        let name = name.split_once('.').map_or(name, |(vector, _)| vector);
        self.enclosing(self.scope_at(offset)).find_map(|scope| {
            let span = self[scope].span;
            let first = self.declarations.partition_point(|it| it.span.start() < span.start());
            let earlier = self.declarations[first..].iter().take_while(|it| it.span.end() <= offset);
            earlier.filter(|it| it.scope == scope).find(|it| it.declares(name))
        })
    }

    /// Whether a register's name means that register in text inserted at `offset`.
    pub fn is_visible(&self, register: RegId, offset: usize) -> bool {
        let Register { name, scope, .. } = &self[register];
        match self.declaration_at(name, offset) {
            Some(declaration) => declaration.scope == *scope,
            // Only a parameter has no declaration anywhere in its scope.
            None => {
                register != RegId::CARRY
                    && *scope == ScopeId::BODY
                    && self.declaration_at(name, self.span().end() - 1).is_none()
            }
        }
    }

    /// The used registers of that name: one, unless nested scopes declare it again.
    pub fn registers_named(&self, name: &str) -> impl Iterator<Item = RegId> {
        (1..self.registers.len()).map(RegId::new).filter(move |&id| *self[id].name == *name)
    }

    /// The code labels of that name: one, unless nested scopes declare it again.
    pub fn labels_named(&self, name: &str) -> impl Iterator<Item = LabelId> {
        let ids = (0..self.labels.len()).map(LabelId::new);
        ids.filter(move |&id| *self[id].name == *name && self[id].kind == LabelKind::Code)
    }
}

impl RegisterDeclaration {
    fn declares(&self, name: &str) -> bool {
        let Some(suffix) = name.strip_prefix(&*self.name) else { return false };
        match self.range {
            None => suffix.is_empty(),
            Some(count) => suffix.parse::<u32>().is_ok_and(|index| index < count),
        }
    }
}

macro_rules! index {
    ($($id:ty => $field:ident: $node:ty),*) => {$(
        impl Index<$id> for Body {
            type Output = $node;

            #[inline]
            fn index(&self, id: $id) -> &$node {
                &self.$field[id.index()]
            }
        }
    )*};
}

index!(InstId => instructions: Instruction, RegId => registers: Register, LabelId => labels: Label, ScopeId => scopes: Scope);
