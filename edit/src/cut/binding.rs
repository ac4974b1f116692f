//! A region together with its function: the values that cross the call, and where in the kernel they do.

use super::flow::{self, Slice};
use super::roles::Resolver;
use super::{Context, Region, defaults};
use crate::every;
use crate::kernel::Kernel;
use crate::recipe::{Function, Placed, Role};
use crate::signature::{Argument, Input, Signature, Style};
use rustc_hash::FxHashMap;
use splice_ptx::{InstId, Phase, RegId};
use splice_support::Result;

/// Just before an instruction, or just after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Point {
    pub id: InstId,
    pub after: bool,
}

/// A register's value at a point, and the instructions that may have written it.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub register: RegId,
    pub at: Point,
    pub writers: Vec<InstId>,
}

/// A region, with the values that cross its call. `inputs` and `outputs` line up with the signature.
pub(crate) struct Binding<'a> {
    pub region: Region<'a>,
    pub signature: Signature,
    pub inputs: Vec<Vec<Input<Value>>>,
    pub outputs: Vec<Vec<Value>>,
    /// The recipe's `takes`, or their default.
    pub takes: Vec<Role>,
    /// The recipe's `gives`, or their default.
    pub gives: Vec<Role>,
    pub(super) slice: Slice,
}

impl Point {
    pub fn offset(self, kernel: &Kernel<'_>) -> usize {
        let span = kernel.body[self.id].span;
        if self.after { span.end() } else { span.start() }
    }
}

impl Value {
    pub(super) fn written(register: RegId, id: InstId) -> Self {
        Self { register, at: Point { id, after: true }, writers: vec![id] }
    }

    pub(super) fn before(register: RegId, id: InstId, kernel: &Kernel<'_>) -> Self {
        Self { register, at: Point { id, after: false }, writers: flow::writers(kernel, id, register).collect() }
    }
}

impl Binding<'_> {
    /// Each register that it takes, with its argument.
    pub fn taken(&self) -> impl Iterator<Item = (&Argument, &Value)> {
        let arguments = self.signature.takes.iter().zip(&self.inputs);
        arguments.flat_map(|(argument, inputs)| registers(inputs).map(move |value| (argument, value)))
    }

    pub fn given(&self) -> impl Iterator<Item = (&Argument, &Value)> {
        let arguments = self.signature.gives.iter().zip(&self.outputs);
        arguments.flat_map(|(argument, values)| values.iter().map(move |value| (argument, value)))
    }

    /// Where the call goes unless data flow says otherwise: at the last `mma`, or else at the region's end.
    pub fn anchor(&self) -> Point {
        Point { id: self.region.phases.last().map_or(self.region.last(), Phase::last), after: true }
    }
}

pub(super) fn registers(inputs: &[Input<Value>]) -> impl Iterator<Item = &Value> {
    inputs.iter().filter_map(|input| if let Input::Register(value, _) = input { Some(value) } else { None })
}

pub(super) fn bind<'a>(region: &Region<'a>, function: &Function, context: &Context<'a>) -> Result<Binding<'a>> {
    let placed =
        |roles: Vec<Role>| roles.into_iter().map(|value| Placed { value, place: region.cut.place.clone() }).collect();
    let gives: Vec<_> = function.gives.clone().unwrap_or_else(|| placed(defaults::gives(region, context)));
    let resolver = Resolver { region, context, kernel: context.kernel };
    let given = every(gives.iter().map(|role| resolver.give(role)))?;
    let (given, outputs): (Vec<_>, Vec<Vec<_>>) = given.into_iter().flatten().unzip();
    let work: Vec<_> =
        outputs.iter().flatten().flat_map(|value| &value.writers).chain(&region.replaced).copied().collect();
    if work.is_empty() {
        return Err(region
            .error("this cut replaces nothing: the function gives no value and owns no store")
            .help("name what it computes in `gives`, or what it does in `owns`"));
    }
    let takes: Vec<_> = function.takes.clone().unwrap_or_else(|| placed(defaults::takes(&resolver, &work)));
    let taken = every(takes.iter().map(|role| resolver.take(role, &work)))?;
    let (taken, inputs): (_, Vec<_>) = taken.into_iter().flatten().unzip();
    let template = region.cut.each || takes.iter().any(|role| role.value == Role::Phase);
    let signature = Signature::new(function, taken, given, if template { Style::Template } else { Style::Plain });
    let [takes, gives] = [takes, gives].map(|roles| roles.into_iter().map(|role| role.value).collect());
    let slice = flow::slice(context.kernel, region, &work, inputs.iter().flat_map(|inputs| registers(inputs)));
    let binding = Binding { region: region.clone(), signature, inputs, outputs, takes, gives, slice };
    refuse_double_gifts(&binding, context.kernel)?;
    Ok(binding)
}

fn refuse_double_gifts(binding: &Binding<'_>, kernel: &Kernel<'_>) -> Result<()> {
    let mut givers = FxHashMap::default();
    for (argument, value) in binding.given() {
        for &writer in &value.writers {
            if let Some(other) =
                givers.insert((writer, value.register), argument).filter(|it| !std::ptr::eq(*it, argument))
            {
                return Err(binding
                    .region
                    .error(format!("`{}` and `{}` give the same value", other.role, argument.role))
                    .related("it is computed here", kernel.place(writer))
                    .help("remove one of them from `gives`, or give only some tiles, as in `A9[0..4]`"));
            }
        }
    }
    Ok(())
}
