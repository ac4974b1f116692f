//! What a function can take without reading a register: the parameters, the shared arrays and the prepared buffer.

use crate::kernel::{Kernel, source_name};
use crate::recipe::{Placed, Recipe, Role};
use crate::signature::{Argument, Input, Kind};
use splice_ptx::{Parameter, Type};
use splice_support::Result;

/// A shared array that a role can name.
pub(crate) struct NamedArray {
    /// As its source or the recipe has it. Two arrays may share one.
    pub name: String,
    pub symbol: String,
    pub bytes: u64,
}

/// The name of the `.global` array that a prep kernel fills.
pub(crate) fn prepared_name(kernel: &Kernel<'_>) -> String {
    format!("{}prepared", kernel.prefix)
}

/// The kernel's own shared arrays, and then those that the recipe adds.
pub(crate) fn shared_arrays(recipe: &Recipe, kernel: &Kernel<'_>) -> Vec<NamedArray> {
    let own = kernel.shared_arrays.iter().map(|array| NamedArray {
        name: source_name(&array.name).to_owned(),
        symbol: array.name.clone(),
        bytes: array.storage.size(),
    });
    let added = recipe.shared.iter().map(|array| NamedArray {
        name: array.name.value.clone(),
        symbol: format!("{}shared_{}", kernel.prefix, array.name.value),
        bytes: array.bytes,
    });
    own.chain(added).collect()
}

/// The shortest role that names one of `all`, and no other.
pub(crate) fn shared_role(array: &NamedArray, all: &[NamedArray]) -> Role {
    let has_namesake = all.iter().any(|other| other.name == array.name && other.symbol != array.symbol);
    Role::Shared((all.len() > 1).then(|| if has_namesake { &array.symbol } else { &array.name }.clone()))
}

/// The argument for a role that [`Role::is_ambient`].
pub(crate) fn ambient<R>(
    role: &Placed<Role>,
    recipe: &Recipe,
    kernel: &Kernel<'_>,
) -> Result<(Argument, Vec<Input<R>>)> {
    let module = kernel.module;
    let (offsets, block_bytes) = module.parameter_layout(kernel.id);
    let parameters = &kernel.function().parameters;
    let parameter = |index: usize, at| match parameters[index] {
        Parameter::Memory(id) => {
            let storage = module[id].storage;
            Some(Input::Parameter {
                name: module[id].name.clone(),
                bytes: storage.size(),
                align: storage.align.into(),
                at,
            })
        }
        Parameter::Register(..) => None,
    };
    let (kind, inputs) = match &role.value {
        Role::Params if block_bytes == 0 => {
            return Err(role.error("the kernel has no parameters").help("remove `params`"));
        }
        Role::Params => {
            let inputs = offsets.iter().enumerate().filter_map(|(index, &at)| parameter(index, at));
            (Kind::Block { bytes: block_bytes }, inputs.collect())
        }
        &Role::Param(index) if index < parameters.len() => {
            (Kind::Block { bytes: module.storage(parameters[index]).size() }, parameter(index, 0).into_iter().collect())
        }
        Role::Param(index) => {
            let help = format!("it has {}, counted from 0", parameters.len());
            return Err(role.error(format!("the kernel has no parameter {index}")).help(help));
        }
        Role::Shared(name) => {
            let arrays = shared_arrays(recipe, kernel);
            let array = shared_array(&role.with(name.as_deref()), &arrays)?;
            (Kind::Shared { bytes: array.bytes }, vec![Input::Address(array.symbol.clone(), Type::U32)])
        }
        Role::Prepared if recipe.prep.is_some() => {
            (Kind::Prepared, vec![Input::Address(prepared_name(kernel), Type::U64)])
        }
        Role::Prepared => return Err(role.error("nothing fills `prepared`").help("add a `[prep]` table")),
        other => return Err(role.error(format!("`{other}` has no value here"))),
    };
    Ok((Argument::new(&role.value, kind), inputs))
}

fn shared_array<'a>(wanted: &Placed<Option<&str>>, arrays: &'a [NamedArray]) -> Result<&'a NamedArray> {
    let fits = |array: &&NamedArray| wanted.value.is_none_or(|name| name == array.name || name == array.symbol);
    match (&arrays.iter().filter(fits).collect::<Vec<_>>()[..], wanted.value) {
        ([only], _) => Ok(only),
        ([], Some(name)) if !arrays.is_empty() => Err(wanted
            .error(format!("the kernel has no shared array `{name}`"))
            .suggest(name, arrays.iter().map(|array| &array.name))),
        ([], _) => Err(wanted.error("the kernel has no shared array").help("add one with `[[shared]]`")),
        (several, _) => {
            let choices = several.iter().map(|array| shared_role(array, arrays).to_string());
            Err(wanted.error(format!("{} shared arrays fit this role", several.len())).suggest("", choices))
        }
    }
}
