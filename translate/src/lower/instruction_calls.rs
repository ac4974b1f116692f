//! `ptx.*` functions: native code declares one by an instruction's name, and gets the translator's own lowering.
//!
//! The arguments are the sources in order, vectors flattened, in any types of the right sizes. Several results come
//! back as one vector. Optional operands are taken from the first on, as far as there are arguments left.

use super::Lowering;
use super::operands::space_of;
use super::signature::convert;
use super::variables::memory;
use crate::compute::Sources;
use splice_llvm::{Linkage, Ty, Value};
use splice_ptx::{Form, Op, SlotKind};

/// Defines every `ptx.*` function that the unit declares, and then what those and the PTX functions ask for.
pub(crate) fn define_instructions(lowering: &Lowering<'_>) -> Result<(), String> {
    for declaration in lowering.unit.functions() {
        let name = declaration.name();
        if let Some(instruction) = name.strip_prefix("ptx.").filter(|_| declaration.is_declaration()) {
            define(lowering, declaration, instruction)
                .map_err(|cause| format!("native code calls `{name}`: {cause}"))?;
        }
    }
    lowering.define_constant_test();
    Ok(())
}

fn define<'u>(lowering: &Lowering<'u>, declaration: Value<'u>, instruction: &str) -> Result<(), String> {
    let form = Form::parse(instruction)?;
    let needs_function = matches!(
        form.op,
        Op::Carry { .. }
            | Op::Cvta { .. }
            | Op::Alloca(_)
            | Op::StackSave(_)
            | Op::StackRestore(_)
            | Op::Barrier { .. }
            | Op::Call
    );
    if needs_function || form.op.effects().branches {
        return Err("it has a meaning only inside a PTX function".into());
    }
    if let Some(lack) = crate::obstacles::Lack::of_operation(form.op) {
        return Err(format!("splice has no {}", lack.name()));
    }
    if !form.sources.iter().any(|slot| slot.kind == SlotKind::Constant) {
        return define_body(lowering, &form, declaration, &declaration.parameters());
    }
    // The lowering depends on a constant, so each call gets a function of its own.
    for call in declaration.users().into_iter().filter(|user| user.callee() == Some(declaration)) {
        let types: Vec<_> = declaration.parameters().into_iter().map(Value::ty).collect();
        let copy = lowering.unit.add_function("", declaration.result_type(), &types);
        let given = copy.parameters().into_iter().zip(call.operands());
        let arguments: Vec<_> =
            given.map(|(parameter, it)| if it.constant().is_some() { it } else { parameter }).collect();
        define_body(lowering, &form, copy, &arguments)?;
        call.set_operand(types.len(), copy);
    }
    Ok(())
}

fn define_body<'u>(
    lowering: &Lowering<'u>,
    form: &Form,
    function: Value<'u>,
    arguments: &[Value<'u>],
) -> Result<(), String> {
    let unit = lowering.unit;
    unit.enter(unit.add_block(function));
    function.clear_notes();
    function.set_linkage(Linkage::Internal);
    function.clear_attribute("noinline");
    function.set_flag("alwaysinline");
    let results = lowering.operate(form.op, &sources(form, arguments)?, &[]);
    let (result, Some(slot)) = (function.result_type(), form.results.first()) else {
        unit.ret((function.result_type() != Ty::Void).then(|| unit.zero(function.result_type())));
        return if function.result_type() == Ty::Void { Ok(()) } else { Err("it has no result".into()) };
    };
    let value = unit.vector(&results[..slot.count.into()].iter().map(|it| it.to_word()).collect::<Vec<_>>());
    if unit.size_of(result) != unit.size_of(value.ty()) {
        return Err(format!("its result has {} bytes, not {}", unit.size_of(value.ty()), unit.size_of(result)));
    }
    unit.ret(Some(convert(value, result)));
    Ok(())
}

fn sources<'u>(form: &Form, mut arguments: &[Value<'u>]) -> Result<Sources<'u>, String> {
    let required: usize = form.sources.iter().filter(|slot| !slot.optional).map(|slot| usize::from(slot.count)).sum();
    let miscounted = format!("it takes {required} operands, not {}", arguments.len());
    let mut spare = arguments.len().checked_sub(required).ok_or(&miscounted)?;
    let mut lists = Vec::new();
    for (index, slot) in form.sources.iter().enumerate() {
        let mut count = usize::from(slot.count);
        if slot.optional {
            count *= usize::from(count <= spare && slot.kind != SlotKind::Handle);
            spare -= count;
        }
        let (given, rest) = arguments.split_at(count);
        arguments = rest;
        let operand = |&it: &Value<'u>| match (slot.kind, it.ty()) {
            (SlotKind::Address, Ty::Pointer(_)) => Ok(it.view(Ty::Pointer(memory(space_of(form.op, index))))),
            (SlotKind::Address, Ty::Int(_, 1)) => Ok(it.to_pointer(memory(space_of(form.op, index)))),
            (SlotKind::Constant, _) if it.constant().is_none() => {
                Err(format!("operand {} must be a constant", index + 1))
            }
            (_, ty) if ty.total_bits() == slot.ty.bits() || slot.may_be_wider && ty.total_bits() > slot.ty.bits() => {
                Ok(it.to_word().to_width(slot.ty.bits()))
            }
            _ => Err(format!("operand {} must have {} bits", index + 1, slot.ty.bits())),
        };
        lists.push(given.iter().map(operand).collect::<Result<_, _>>()?);
    }
    if spare == 0 { Ok(Sources(lists)) } else { Err(miscounted) }
}
