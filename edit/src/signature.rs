//! The arguments of a native function: their roles, sizes and C++ types.

use crate::cpp;
use crate::kernel::source_name;
use crate::recipe::{Function, Placed, Role};
use rustc_hash::FxHashSet;
use splice_ptx::Type;
use splice_support::{Error, Result};
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub(crate) struct Signature {
    pub source: Placed<PathBuf>,
    pub name: Placed<String>,
    pub takes: Vec<Argument>,
    pub gives: Vec<Argument>,
    pub style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// The glue reads the function's parameter types, and converts to them.
    Plain,
    /// The glue passes the library's own types, for a template to deduce.
    Template,
    /// As `Plain`, but what it gives is the `bool` that it returns.
    Predicate,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Argument {
    /// What a message calls it.
    pub role: String,
    /// What a declaration calls it.
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// One kernel parameter, or all of them.
    Block {
        bytes: u64,
    },
    Shared {
        bytes: u64,
    },
    Prepared,
    Tiles {
        ty: String,
        count: usize,
        bytes: u64,
    },
    Scalar(Type),
    /// A type, with no value: each step is the indices of one `mma`'s A, B and accumulator.
    Phase {
        number: usize,
        steps: Vec<[usize; 3]>,
    },
}

/// One part of an argument's value. `R` names a register.
#[derive(Clone, Debug)]
pub(crate) enum Input<R> {
    Register(R, Type),
    Constant(u64, Type),
    /// A kernel parameter's bytes, which lie `at` so many bytes into the argument.
    Parameter {
        name: String,
        bytes: u64,
        align: u64,
        at: u64,
    },
    /// Of a variable, in its own space.
    Address(String, Type),
}

impl<R> Input<R> {
    pub fn map<S>(&self, name: impl FnOnce(&R) -> S) -> Input<S> {
        match self {
            Self::Register(register, ty) => Input::Register(name(register), *ty),
            Self::Constant(bits, ty) => Input::Constant(*bits, *ty),
            Self::Parameter { name, bytes, align, at } => {
                Input::Parameter { name: name.clone(), bytes: *bytes, align: *align, at: *at }
            }
            Self::Address(name, ty) => Input::Address(name.clone(), *ty),
        }
    }
}

/// The bytes that a value takes up in a call: a word, or two.
pub(crate) fn slot(ty: Type) -> u64 {
    u64::from(ty.bytes()).max(4)
}

/// Passes a type that a call can carry.
pub(crate) fn passable(ty: Type, what: &str) -> Result<Type> {
    match ty.bits() {
        1 | 16 | 32 | 64 => Ok(ty),
        bits => Err(Error::new(format!("{what} has {bits} bits, which a call cannot carry"))
            .help("registers of 16, 32 or 64 bits and predicates can cross; move the region's edge past this one")),
    }
}

impl Kind {
    /// Its size in a call, in whole words.
    pub fn bytes(&self) -> u64 {
        match self {
            Self::Block { bytes } | Self::Tiles { bytes, .. } => bytes.next_multiple_of(4),
            Self::Shared { .. } => 4,
            Self::Prepared => 8,
            Self::Scalar(ty) => slot(*ty),
            Self::Phase { .. } => 0,
        }
    }

    /// Whether it crosses as `.b8[N]`.
    pub fn is_array(&self) -> bool {
        matches!(self, Self::Block { .. } | Self::Tiles { .. })
    }

    /// The library's type for it, or for each of its tiles.
    pub fn cpp_type(&self) -> String {
        match self {
            Self::Block { bytes } => format!("Params<{bytes}>"),
            Self::Shared { bytes } => format!("Shared<{bytes}>"),
            Self::Prepared => "u8*".to_owned(),
            Self::Tiles { ty, .. } => ty.clone(),
            Self::Scalar(Type::Pred) => "bool".to_owned(),
            Self::Scalar(ty @ (Type::F16 | Type::F32 | Type::F64 | Type::S16 | Type::S32 | Type::S64)) => {
                ty.to_string()
            }
            Self::Scalar(ty) => format!("u{}", ty.bits()),
            Self::Phase { .. } => "Phase".to_owned(),
        }
    }
}

impl Argument {
    pub fn new(role: &Role, kind: Kind) -> Self {
        let name = match role {
            Role::Shared(Some(name)) => cpp::name_like(source_name(name)),
            Role::Register(name) => cpp::name_like(name),
            _ => cpp::name_like(&role.to_string().to_lowercase()),
        };
        Self { role: role.to_string(), name, kind }
    }

    /// As a parameter of a C++ function.
    pub fn declaration(&self, given: bool) -> String {
        let (ty, name) = (self.kind.cpp_type(), &self.name);
        match (&self.kind, given) {
            (Kind::Tiles { count, .. }, true) => format!("{ty} (&{name})[{count}]"),
            (Kind::Tiles { count, .. }, false) => format!("const {ty} (&{name})[{count}]"),
            (_, true) => format!("{ty}& {name}"),
            (Kind::Block { .. }, false) => format!("const {ty}& {name}"),
            (_, false) => format!("{ty} {name}"),
        }
    }
}

impl Signature {
    /// Gives each argument a name of its own.
    pub fn new(function: &Function, mut takes: Vec<Argument>, mut gives: Vec<Argument>, style: Style) -> Self {
        let mut used = FxHashSet::default();
        for (arguments, prefix) in [(&mut takes, "other_"), (&mut gives, "new_")] {
            for argument in arguments {
                while !used.insert(argument.name.clone()) {
                    argument.name.insert_str(0, prefix);
                }
            }
        }
        Self { source: function.source.clone(), name: function.name.clone(), takes, gives, style }
    }

    /// The arguments that have a value in the call.
    pub fn passed(&self) -> impl Iterator<Item = &Argument> {
        self.takes.iter().filter(|argument| argument.kind.bytes() > 0)
    }

    /// Where each thing given lies in the one result, and that result's size.
    pub fn result_layout(&self) -> (Vec<u64>, u64) {
        let mut end = 0u64;
        let offsets = self.gives.iter().map(|argument| {
            let offset = end.next_multiple_of(if argument.kind.bytes() % 8 == 0 { 8 } else { 4 });
            end = offset + argument.kind.bytes();
            offset
        });
        (offsets.collect(), end)
    }

    /// The arguments that the C++ function has, each with whether it is given.
    pub fn arguments(&self) -> impl Iterator<Item = (&Argument, bool)> {
        let gives = self.gives.iter().filter(|_| self.style != Style::Predicate);
        self.takes.iter().map(|argument| (argument, false)).chain(gives.map(|argument| (argument, true)))
    }

    pub fn result_type(&self) -> &'static str {
        if self.style == Style::Predicate { "bool" } else { "void" }
    }

    /// A declaration that fits.
    pub fn declaration(&self) -> String {
        let has_phase = self.takes.iter().any(|argument| matches!(argument.kind, Kind::Phase { .. }));
        let head = if has_phase { "template <class Phase> " } else { "" };
        let parameters: Vec<_> = self.arguments().map(|(argument, given)| argument.declaration(given)).collect();
        format!("{head}__device__ {} {}({})", self.result_type(), self.name.value, parameters.join(", "))
    }
}
