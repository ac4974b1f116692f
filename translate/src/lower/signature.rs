//! The LLVM type of a `.func`, and how it binds to a native function of the same name.
//!
//! Scalars are passed as themselves, `.b8[N]` as `[N/4 x i32]`, and several results as one struct. `.b8[]` is a
//! pointer to the caller's stack. Native code may use any types of the same sizes, and the hidden pointers that C++
//! uses for large structs.

use super::Lowering;
use crate::survey::Inlining;
use splice_llvm::{I1, I32, Linkage, Memory, Ty, Unit, Value};
use splice_ptx::{FuncId, Function, Parameter, Storage};
use splice_support::{Error, Result};

/// Whether a parameter is an array of unknown size, which holds a variable number of arguments.
pub(super) fn is_unsized(storage: Storage) -> bool {
    storage.count == 0
}

/// The same bits as another type. A narrower integer is extended, and a wider one cut.
pub(super) fn convert(value: Value<'_>, to: Ty) -> Value<'_> {
    let (unit, from) = (value.unit, value.ty());
    match (from, to) {
        _ if from == to => value,
        (Ty::Other(_), _) | (_, Ty::Other(_)) => {
            let slot = unit.slot(if unit.size_of(from) > unit.size_of(to) { from } else { to }).aligned(16);
            slot.store(value);
            slot.load(to)
        }
        _ => value.to_word().to_width(to.total_bits()).view(to),
    }
}

/// How an LLVM function takes and gives its values.
pub(super) struct Convention<'u> {
    /// The hidden first parameter that points at the result.
    pub result_pointer: Option<Value<'u>>,
    pub result: Ty,
    /// Each parameter, with the type that it points at if it is passed in memory.
    pub parameters: Vec<(Value<'u>, Option<Ty>)>,
}

impl<'u> Convention<'u> {
    pub fn of(function: Value<'u>) -> Self {
        let pointee = |index| ["byref", "byval"].into_iter().find_map(|name| function.parameter_attribute(index, name));
        let mut parameters: Vec<_> =
            function.parameters().into_iter().enumerate().map(|(i, it)| (it, pointee(i))).collect();
        let hidden = parameters.first().and_then(|_| function.parameter_attribute(0, "sret"));
        let result_pointer = hidden.map(|_| parameters.remove(0).0);
        Self { result_pointer, result: hidden.unwrap_or(function.result_type()), parameters }
    }

    /// The offset and type of each of `count` results, inside the one that LLVM returns.
    pub fn results(&self, unit: &Unit, count: usize) -> Vec<(u64, Ty)> {
        match unit.fields(self.result) {
            _ if self.result == Ty::Void => Vec::new(),
            Some(fields) if count > 1 => fields,
            _ => vec![(0, self.result)],
        }
    }
}

impl<'u> Lowering<'u> {
    pub(super) fn value_type(&self, parameter: Parameter) -> Ty {
        let storage = self.module.storage(parameter);
        if is_unsized(storage) {
            Ty::Pointer(Memory::PRIVATE)
        } else if storage.is_array {
            self.unit.array_type(I32, storage.size().div_ceil(4))
        } else {
            Ty::int(storage.ty.bits())
        }
    }

    /// The declared results. A function that may end its thread has one more, which says that it did.
    pub(super) fn result_types(&self, id: FuncId) -> Vec<Ty> {
        let declared = self.module[id].results.iter().map(|&result| self.value_type(result));
        declared.chain(self.survey.calls.may_exit(id).then_some(I1)).collect()
    }

    pub(super) fn declare(&self, id: FuncId) -> Result<Value<'u>> {
        let (unit, declared) = (self.unit, &self.module[id]);
        let native = unit.function(&declared.name);
        if declared.is_kernel {
            let twice = || self.module.error(declared.span, format!("native code also has a `{}`", declared.name));
            return native
                .map_or_else(|| Ok(self.declare_kernel(id)), |_| Err(twice().help("rename the native function")));
        }
        let parameters: Vec<_> = declared.parameters.iter().map(|&parameter| self.value_type(parameter)).collect();
        let results = self.result_types(id);
        let function = match native.filter(|native| native.is_declaration() == declared.body.is_some()) {
            Some(native) => self.check_binding(id, native, &parameters, &results).map(|()| native)?,
            None if declared.body.is_none() => self.define_logging(id).ok_or_else(|| self.undefined(id))?,
            None => {
                let result = match results[..] {
                    [] => Ty::Void,
                    [only] => only,
                    _ => unit.struct_type(&results),
                };
                // The suffix keeps LLVM from taking it for a library function of that name.
                unit.add_function(&format!("{}.func", declared.name), result, &parameters)
            }
        };
        function.set_linkage(Linkage::Internal);
        function.set_flag("convergent");
        match self.survey.calls.inlining(id) {
            Inlining::Always if !super::is_logging(declared) => {
                function.clear_attribute("noinline");
                function.set_flag("alwaysinline");
            }
            Inlining::Never => {
                function.clear_attribute("alwaysinline");
                function.set_flag("noinline");
            }
            _ => {}
        }
        Ok(function)
    }

    fn undefined(&self, id: FuncId) -> Error {
        let Function { name, span, .. } = &self.module[id];
        let defined = self.unit.definitions().into_iter().map(Value::name);
        let error = self.module.error(*span, format!("`{name}` is declared, but nothing defines it"));
        error.help("link native code that defines it as `extern \"C\" __device__`").suggest(name, defined)
    }

    fn check_binding(&self, id: FuncId, native: Value<'u>, parameters: &[Ty], results: &[Ty]) -> Result<()> {
        let convention = Convention::of(native);
        let native_parameters: Vec<_> =
            convention.parameters.iter().map(|(it, pointee)| pointee.unwrap_or(it.ty())).collect();
        let native_results: Vec<_> = convention.results(self.unit, results.len()).into_iter().map(|it| it.1).collect();
        // CUDA passes `bool`, `char` and `short` in 32 bits.
        let fits = |(&ours, &theirs): (&Ty, &Ty)| {
            self.unit.size_of(ours) == self.unit.size_of(theirs) || ours == I32 && matches!(theirs, Ty::Int(..32, 1))
        };
        let all_fit = |ours: &[Ty], theirs: &[Ty]| ours.len() == theirs.len() && ours.iter().zip(theirs).all(fits);
        if all_fit(parameters, &native_parameters) && all_fit(results, &native_results) && !native.is_kernel() {
            return Ok(());
        }
        let sizes =
            |types: &[Ty]| types.iter().map(|&ty| self.unit.size_of(ty).to_string()).collect::<Vec<_>>().join(", ");
        let message = format!(
            "`{}` has another signature in native code: in bytes, it is ({}) -> ({}) here, and ({}) -> ({}) there",
            self.module[id].name,
            sizes(parameters),
            sizes(results),
            sizes(&native_parameters),
            sizes(&native_results),
        );
        Err(self.module.error(self.module[id].span, message).help("give both the same parameters and results"))
    }
}
