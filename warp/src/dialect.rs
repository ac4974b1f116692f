//! The `splice.*` functions, by name.

use crate::matrix::Form;
use splice_llvm::{I1, I32, Linkage, Memory, Ty, Unit, Value};

const PREFIX: &str = "splice.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reduction {
    Add,
    SignedMin,
    SignedMax,
    UnsignedMin,
    UnsignedMax,
    And,
    Or,
    Xor,
}

/// The matrices of one `ldmatrix` or `stmatrix`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Matrices {
    pub(crate) count: usize,
    pub(crate) transposed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Lane,
    Thread(usize),
    BlockSize(usize),
    Shuffle,
    Ballot,
    Reduce(Reduction),
    Exchange(u32),
    Transpose,
    Load(Matrices),
    Store(Matrices),
    Multiply(Form),
}

impl Operation {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let parts: Vec<_> = name.strip_prefix(PREFIX)?.split('.').collect();
        let axis = |name| ["x", "y", "z"].iter().position(|&known| known == name);
        let matrices = |count, rest: &[&str]| {
            let count = 1 << ["x1", "x2", "x4"].iter().position(|&known| known == count)?;
            matches!(rest, [] | ["trans"]).then_some(Matrices { count, transposed: !rest.is_empty() })
        };
        Some(match parts[..] {
            ["lane"] => Self::Lane,
            ["tid", name] => Self::Thread(axis(name)?),
            ["ntid", name] => Self::BlockSize(axis(name)?),
            ["shuffle"] => Self::Shuffle,
            ["ballot"] => Self::Ballot,
            ["redux", name] => Self::Reduce(match name {
                "add" => Reduction::Add,
                "smin" => Reduction::SignedMin,
                "smax" => Reduction::SignedMax,
                "umin" => Reduction::UnsignedMin,
                "umax" => Reduction::UnsignedMax,
                "and" => Reduction::And,
                "or" => Reduction::Or,
                "xor" => Reduction::Xor,
                _ => return None,
            }),
            ["exchange", bit] => Self::Exchange(bit.parse().ok().filter(|&bit| bit < 5)?),
            ["movmatrix"] => Self::Transpose,
            ["ldmatrix", count, ref rest @ ..] => Self::Load(matrices(count, rest)?),
            ["stmatrix", count, ref rest @ ..] => Self::Store(matrices(count, rest)?),
            ["mma", ref rest @ ..] => Self::Multiply(Form::parse(rest)?),
            _ => return None,
        })
    }

    /// Whether PTX requires all 32 lanes to execute it together.
    pub(crate) fn is_aligned(self) -> bool {
        matches!(self, Self::Exchange(_) | Self::Transpose | Self::Load(_) | Self::Store(_) | Self::Multiply(_))
    }

    fn attributes(self) -> &'static [&'static str] {
        match self {
            Self::Lane | Self::Thread(_) | Self::BlockSize(_) => &["memory", "speculatable"],
            Self::Load(_) | Self::Store(_) => &["convergent"],
            _ => &["memory", "convergent"],
        }
    }

    fn signature(self) -> (Ty, Vec<Ty>) {
        let (word, shared) = (I32, Ty::Pointer(Memory::LDS));
        match self {
            Self::Lane | Self::Thread(_) | Self::BlockSize(_) => (word, vec![]),
            Self::Shuffle | Self::Reduce(_) => (word, vec![word; 2]),
            Self::Ballot => (word, vec![I1]),
            Self::Exchange(_) => (word.times(2), vec![word; 2]),
            Self::Transpose => (word, vec![word]),
            Self::Load(matrices) => (word.times(matrices.count as u32), vec![shared]),
            Self::Store(matrices) => (Ty::Void, [vec![shared], vec![word; matrices.count]].concat()),
            Self::Multiply(form) => (word.times(form.d_words() as u32), vec![word; form.operand_words().iter().sum()]),
        }
    }
}

pub(crate) fn operation(instruction: Value<'_>) -> Option<Operation> {
    Operation::named(&instruction.callee().filter(|it| it.has_prefix(PREFIX) && it.is_declaration())?.name())
}

pub(crate) fn annotate(function: Value<'_>) {
    if let Some(operation) = Operation::named(&function.name()) {
        // Clang calls every declaration convergent, which would pin the lane's number to its place.
        function.clear_attribute("convergent");
        function.set_flags(&["nounwind", "willreturn", "nocallback", "nofree"]);
        function.set_flags(operation.attributes());
    }
}

/// Calls the operation that `splice.NAME` names.
pub(crate) fn call<'u>(ir: &'u Unit, name: &str, arguments: &[Value<'u>]) -> Value<'u> {
    let name = format!("{PREFIX}{name}");
    let (result, parameters) = Operation::named(&name).expect("an operation of ours").signature();
    let function = ir.function(&name).unwrap_or_else(|| ir.add_function(&name, result, &parameters));
    annotate(function);
    function.call(arguments)
}

/// Makes a function of ours private to the module, and to be inlined into every caller.
pub(crate) fn make_inline(function: Value<'_>) {
    function.set_linkage(Linkage::Internal);
    function.set_flags(&["alwaysinline", "convergent", "nounwind"]);
}

/// Every call of an operation in a function, in order.
pub(crate) fn calls_in(function: Value<'_>) -> Vec<(Value<'_>, Operation)> {
    function.instructions().into_iter().filter_map(|call| Some((call, operation(call)?))).collect()
}

/// The operations that a module uses, with their functions. Native code declares them by hand, so check them.
pub(crate) fn used(ir: &Unit) -> Result<Vec<(Value<'_>, Operation)>, String> {
    let mut used = Vec::new();
    for function in ir.functions() {
        let (name, uses) = (function.name(), function.users());
        if !name.starts_with(PREFIX) || !function.is_declaration() || uses.is_empty() {
            continue;
        }
        let operation = Operation::named(&name).ok_or_else(|| format!("there is no warp operation `{name}`"))?;
        let (result, parameters) = operation.signature();
        let fits = |call: &Value| {
            call.callee() == Some(function)
                && call.ty() == result
                && call.operands().into_iter().map(Value::ty).eq(parameters.iter().copied())
        };
        if !uses.iter().all(fits) {
            return Err(format!(
                "`{name}` is not called directly, with its {} arguments and its result",
                parameters.len()
            ));
        }
        used.push((function, operation));
    }
    Ok(used)
}
