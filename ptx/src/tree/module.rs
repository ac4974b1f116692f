//! A module and what it declares: functions and variables.

use crate::{Body, FuncId, LabelKind, Operand, Prototype, RegId, ScopeId, Space, Span, Symbol, Type, VarId};
use splice_support::{Error, Place, Result, Source};
use std::ops::Index;
use std::sync::Arc;

/// A checked module. Index it with a [`FuncId`] or a [`VarId`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Module {
    pub source: Arc<Source>,
    pub version: Version,
    pub target: Target,
    /// 32 or 64.
    pub address_size: u8,
    /// From `.version` to the end of `.target` or `.address_size`; declarations may follow it.
    pub header: Span,
    /// A function that is declared and then defined appears once.
    pub functions: Vec<Function>,
    /// Those of the module and those of its functions, parameters included.
    pub variables: Vec<Variable>,
}

/// The `.version` of the PTX language.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

/// What `.target` says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// As written: `sm_90a`.
    pub name: String,
    /// 90 for `sm_90a`.
    pub sm: u32,
    /// `debug`, `texmode_independent` and the like.
    pub options: Vec<String>,
}

impl Target {
    /// The number in a name such as `sm_90a` or `compute_75`.
    pub fn sm_of(name: &str) -> Option<u32> {
        let number = name.strip_prefix("sm_").or_else(|| name.strip_prefix("compute_"))?;
        number.strip_suffix(['a', 'f']).unwrap_or(number).parse().ok()
    }
}

/// Who else may name a function or a variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    Internal,
    Visible,
    Extern,
    Weak,
    Common,
}

/// An `.entry` or a `.func`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    pub name: String,
    pub is_kernel: bool,
    pub linkage: Linkage,
    pub results: Vec<Parameter>,
    pub parameters: Vec<Parameter>,
    pub tuning: Tuning,
    /// `None` if it is only declared.
    pub body: Option<Body>,
    /// The function that `.alias` makes this another name for. Calls and addresses name that one already.
    pub alias_of: Option<FuncId>,
    /// The definition, or else the first declaration, from its linkage to its `}` or `;`.
    pub span: Span,
    /// The parameter list with its parentheses; empty, after the name, if there is none.
    pub parameter_list: Span,
    pub(crate) first_declared: usize,
}

/// A parameter or a result of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// In `.param` space. A kernel has no other kind.
    Memory(VarId),
    /// In `.reg` space. The id means something only if the function has a body.
    Register(RegId, Type),
}

/// The directives between a function's parameters and its body. Missing dimensions are 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tuning {
    /// `.maxntid`
    pub max_threads: Option<[u32; 3]>,
    /// `.reqntid`
    pub required_threads: Option<[u32; 3]>,
    /// `.minnctapersm`
    pub min_blocks: Option<u32>,
    /// `.maxnreg`
    pub max_registers: Option<u32>,
    /// `.reqnctapercluster`
    pub cluster: Option<[u32; 3]>,
    /// `.explicitcluster` or `.blocksareclusters`
    pub explicit_cluster: bool,
    /// `.noreturn`
    pub no_return: bool,
    /// All of the directives; empty, before the body, if there are none.
    pub span: Span,
}

/// The size and alignment of a variable or parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Storage {
    pub ty: Type,
    /// Scalars in all, over vector elements and dimensions; 0 for an array of unknown size.
    pub count: u64,
    /// Declared with `[]` or `.vN`.
    pub is_array: bool,
    /// As declared, or else natural.
    pub align: u32,
}

impl Storage {
    /// In bytes.
    pub fn size(&self) -> u64 {
        self.count * u64::from(self.ty.bytes())
    }
}

/// A variable or a `.param`; registers are not variables.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variable {
    pub name: String,
    /// Never [`Space::Generic`].
    pub space: Space,
    pub linkage: Linkage,
    pub storage: Storage,
    /// A `.texref`, `.surfref` or `.samplerref`, whose storage is one `.b64`.
    pub opaque: Option<Opaque>,
    /// The space and alignment that `.ptr` promises of a kernel parameter.
    pub points_to: Option<(Space, u32)>,
    pub initializer: Option<Initializer>,
    /// `None` at module level. Parameters belong to [`ScopeId::BODY`].
    pub owner: Option<(FuncId, ScopeId)>,
    /// The whole declaration, which may declare others too.
    pub span: Span,
    pub(crate) first_declared: usize,
}

impl Variable {
    /// An `.extern .shared` array, whose size the launch gives.
    pub fn is_dynamic_shared(&self) -> bool {
        self.space == Space::Shared && self.linkage == Linkage::Extern && self.storage.count == 0
    }
}

/// What a reference with no address of its own names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opaque {
    Texture,
    Sampler,
    Surface,
}

/// What a variable holds when the module is loaded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Initializer {
    /// The variable's first bytes; the rest are zero, and so are those under a relocation.
    pub bytes: Vec<u8>,
    /// By ascending offset.
    pub relocations: Vec<Relocation>,
}

/// An address inside an initialiser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    /// 4 or 8 bytes; or 1, for byte `byte` of the address. Eight such bytes in order are merged into one address.
    pub size: u8,
    pub byte: u8,
    pub symbol: Symbol,
    pub addend: i64,
    /// Written `generic(x)`; otherwise the address is one in the symbol's own space.
    pub generic: bool,
}

impl Module {
    pub fn function_ids(&self) -> impl Iterator<Item = FuncId> + use<> {
        (0..self.functions.len()).map(FuncId::new)
    }

    pub fn variable_ids(&self) -> impl Iterator<Item = VarId> + use<> {
        (0..self.variables.len()).map(VarId::new)
    }

    /// The kernels that have a body.
    pub fn kernels(&self) -> impl Iterator<Item = FuncId> {
        self.function_ids().filter(|&id| self[id].is_kernel && self[id].body.is_some())
    }

    pub fn function(&self, name: &str) -> Option<FuncId> {
        self.function_ids().find(|&id| self[id].name == name)
    }

    /// The kernel of that name, or with no name the only one. It has a body.
    pub fn kernel(&self, name: Option<&str>) -> Result<FuncId> {
        let found: Vec<_> = self.kernels().filter(|&id| name.is_none_or(|name| self[id].name == name)).collect();
        let cause = match (found.as_slice(), name) {
            (&[only], _) => return Ok(only),
            (_, Some(name)) => format!("has no kernel `{name}`"),
            ([], None) => "has no kernel".to_owned(),
            (all, None) => format!("has {} kernels, and none was named", all.len()),
        };
        let names = self.kernels().map(|id| &self[id].name);
        Err(Error::in_file(self.source.path(), cause).suggest(name.unwrap_or(""), names))
    }

    pub fn storage(&self, parameter: Parameter) -> Storage {
        match parameter {
            Parameter::Memory(id) => self[id].storage,
            Parameter::Register(_, ty) => Storage { ty, count: 1, is_array: false, align: ty.bytes() },
        }
    }

    pub fn prototype(&self, function: FuncId) -> Prototype {
        let storage = |list: &[Parameter]| list.iter().map(|&parameter| self.storage(parameter)).collect();
        Prototype { results: storage(&self[function].results), parameters: storage(&self[function].parameters) }
    }

    /// What a [`Call`](crate::Call) with this callee and prototype operand passes and gets.
    pub fn prototype_for(&self, body: &Body, callee: &Operand, prototype: &Operand) -> Option<Prototype> {
        let function = |symbol| if let Symbol::Function(id) = symbol { Some(self.prototype(id)) } else { None };
        match (callee, prototype) {
            (&Operand::Symbol(symbol, 0), Operand::Absent) => function(symbol),
            (Operand::Reg(_), &Operand::Label(label)) => match &body[label].kind {
                LabelKind::Prototype(prototype) => Some(prototype.clone()),
                LabelKind::Callees(callees) => callees.first().map(|&callee| self.prototype(callee)),
                _ => None,
            },
            (Operand::Reg(_), &Operand::Symbol(Symbol::Variable(table), 0)) => {
                self[table].initializer.as_ref()?.relocations.iter().find_map(|entry| function(entry.symbol))
            }
            _ => None,
        }
    }

    /// The offset of each parameter in NVIDIA's parameter block, and the block's size.
    pub fn parameter_layout(&self, function: FuncId) -> (Vec<u64>, u64) {
        let mut end = 0u64;
        let offsets = self[function].parameters.iter().map(|&parameter| {
            let storage = self.storage(parameter);
            let offset = end.next_multiple_of(storage.align.into());
            end = offset + storage.size();
            offset
        });
        (offsets.collect(), end)
    }

    /// Every function and variable that `root` names, directly or through calls and initialisers; `root` is first.
    pub fn reachable(&self, root: FuncId) -> Vec<Symbol> {
        let mut found = vec![Symbol::Function(root)];
        let mut seen: rustc_hash::FxHashSet<_> = found.iter().copied().collect();
        let mut next = 0;
        while let Some(&symbol) = found.get(next) {
            next += 1;
            match symbol {
                Symbol::Function(id) => {
                    let instructions = self[id].body.iter().flat_map(|body| &body.instructions);
                    found.extend(instructions.flat_map(|it| it.symbols()).filter(|&it| seen.insert(it)));
                }
                Symbol::Variable(id) => {
                    let relocations = self[id].initializer.iter().flat_map(|initializer| &initializer.relocations);
                    found.extend(relocations.map(|it| it.symbol).filter(|&it| seen.insert(it)));
                }
            }
        }
        found
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Function(id) => &self[id].name,
            Symbol::Variable(id) => &self[id].name,
        }
    }

    pub fn text(&self, span: Span) -> &str {
        &self.source.text()[span.range()]
    }

    /// The line on which a span starts, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        self.source.line(span.start())
    }

    pub fn place(&self, span: Span) -> Place {
        self.source.place(span.start())
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Error {
        self.source.error(span.range(), message)
    }
}

impl Index<FuncId> for Module {
    type Output = Function;

    fn index(&self, id: FuncId) -> &Function {
        &self.functions[id.index()]
    }
}

impl Index<VarId> for Module {
    type Output = Variable;

    fn index(&self, id: VarId) -> &Variable {
        &self.variables[id.index()]
    }
}
