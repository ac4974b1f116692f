//! Both ends of a call.
//!
//! The address of a function is only a number, and a call through one is a switch over the functions that fit. So
//! they can be inlined, and may use shared memory and the lanes of their caller's kernel.

use super::Lowering;
use super::body::Frame;
use super::signature::{Convention, convert, is_unsized};
use super::variables::function_address;
use crate::survey::{Node, PointerId};
use splice_llvm::{I1, I64, Lines, Linkage, Ty, Value};
use splice_ptx::{Call, FuncId, Instruction, Operand, Parameter, Space, Symbol};

fn as_operand(parameter: Parameter) -> Operand {
    match parameter {
        Parameter::Memory(id) => Operand::Symbol(Symbol::Variable(id), 0),
        Parameter::Register(register, _) => Operand::Reg(register),
    }
}

/// Runs `call` for the one of `targets` that has this address, and traps if none has.
fn switch_on_address(address: Value<'_>, targets: &[FuncId], mut call: impl FnMut(FuncId)) {
    let unit = address.unit;
    let cases: Vec<_> = targets.iter().map(|&id| (function_address(id), unit.new_block())).collect();
    let (wild, after) = (unit.new_block(), unit.new_block());
    address.switch(&cases, wild);
    for (&id, (_, block)) in targets.iter().zip(cases) {
        unit.enter(block);
        call(id);
        unit.jump(after);
    }
    unit.enter(wild);
    unit.trap();
    unit.jump(after);
    unit.enter(after);
}

impl<'u> Lowering<'u> {
    /// Calls a function, and gives values of its [`result_types`](Self::result_types).
    fn invoke(&self, id: FuncId, given: &[Value<'u>]) -> Vec<Value<'u>> {
        let (unit, function) = (self.unit, self.functions[&id]);
        let convention = Convention::of(function);
        let home = (convention.result != Ty::Void).then(|| unit.slot(convention.result));
        let mut arguments = Vec::from_iter(convention.result_pointer.zip(home).map(|(it, home)| home.view(it.ty())));
        for (&value, &(parameter, pointee)) in given.iter().zip(&convention.parameters) {
            let value = convert(value, pointee.unwrap_or(parameter.ty()));
            arguments.push(pointee.map_or(value, |ty| {
                let copy = unit.slot(ty).aligned(16);
                copy.store(value);
                copy.view(parameter.ty())
            }));
        }
        let returned = function.call(&arguments);
        let Some(home) = home else { return Vec::new() };
        if convention.result_pointer.is_none() {
            home.store(returned);
        }
        let types = self.result_types(id);
        let fields = convention.results(unit, types.len()).into_iter().zip(types);
        fields.map(|((offset, theirs), ours)| convert(home.offset(offset).load(theirs), ours)).collect()
    }

    /// The one switch that many calls through a pointer share. It takes the address and the arguments, and gives a
    /// struct of the results and of whether the thread has ended.
    pub(super) fn define_dispatcher(&self, lines: &Lines<'u>, pointer: PointerId) -> Value<'u> {
        let (unit, targets) = (self.unit, self.program.targets(pointer));
        let model = &self.module[targets[0]];
        let parameters: Vec<_> =
            [I64].into_iter().chain(model.parameters.iter().map(|&it| self.value_type(it))).collect();
        let results: Vec<_> = model.results.iter().map(|&it| self.value_type(it)).chain([I1]).collect();
        let record = unit.struct_type(&results);
        let function = unit.add_function("pointer.dispatcher", record, &parameters);
        function.set_linkage(Linkage::Internal);
        function.set_flag("convergent");
        function.set_flag("noinline");
        unit.enter(unit.add_block(function));
        lines.begin(function, &function.name(), self.module.line(model.span) as u32);
        let (given, home) = (function.parameters(), unit.slot(record));
        switch_on_address(given[0], targets, |id| {
            let values = self.invoke(id, &given[1..]).into_iter().chain([unit.bool(false)]);
            for (value, (offset, ty)) in values.zip(unit.fields(record).unwrap_or_default()) {
                home.offset(offset).store(convert(value, ty));
            }
        });
        unit.ret(Some(home.load(record)));
        function
    }
}

impl<'u> Frame<'_, 'u> {
    /// The contents of a `.param` variable, or a register or constant.
    fn fetch(&mut self, operand: &Operand, ty: Ty) -> Value<'u> {
        match *operand {
            Operand::Symbol(Symbol::Variable(id), _) if self.lowering.module[id].space == Space::Param => {
                self.variable(id).load(ty).aligned(4)
            }
            Operand::Reg(register) => convert(self.read(register), ty),
            _ => convert(self.scalar(operand, ty.bits().max(32)), ty),
        }
    }

    fn deliver(&mut self, operand: &Operand, value: Value<'u>) {
        match *operand {
            Operand::Symbol(Symbol::Variable(id), _) => _ = self.variable(id).store(value).aligned(4),
            Operand::Reg(register) => {
                self.write(register, convert(value, Ty::int(self.body[register].ty.bits())), false, None);
            }
            _ => {}
        }
    }

    pub(super) fn receive_parameters(&mut self, function: Value<'u>) {
        let module = self.lowering.module;
        for (&parameter, (value, pointee)) in module[self.id].parameters.iter().zip(Convention::of(function).parameters)
        {
            let value = convert(pointee.map_or(value, |ty| value.load(ty)), self.lowering.value_type(parameter));
            match parameter {
                Parameter::Memory(id) if is_unsized(module[id].storage) => _ = self.variables.insert(id, value),
                _ => self.deliver(&as_operand(parameter), value),
            }
        }
    }

    pub(super) fn give_results(&mut self, function: Value<'u>, exited: bool) {
        let (lowering, unit, convention) = (self.lowering, self.lowering.unit, Convention::of(function));
        if convention.result == Ty::Void {
            return unit.ret(None);
        }
        let declared = &lowering.module[self.id].results;
        let mut values: Vec<_> =
            declared.iter().map(|&it| self.fetch(&as_operand(it), lowering.value_type(it))).collect();
        values.extend(lowering.survey.calls.may_exit(self.id).then(|| unit.bool(exited)));
        let home = convention.result_pointer.unwrap_or_else(|| unit.slot(convention.result));
        for (&value, (offset, ty)) in values.iter().zip(convention.results(unit, values.len())) {
            home.offset(offset).store(convert(value, ty));
        }
        unit.ret(convention.result_pointer.is_none().then(|| home.load(convention.result)));
    }

    pub(super) fn call(&mut self, instruction: &'u Instruction) {
        let (lowering, Some(call)) = (self.lowering, instruction.call()) else { return };
        let pointer = match lowering.program.callee(self.body, instruction) {
            Some(Node::Function(id)) => return self.call_function(id, call),
            Some(Node::Pointer(pointer)) => pointer,
            _ => return lowering.unit.trap(),
        };
        let (address, targets) = (self.scalar(call.callee, 64), lowering.program.targets(pointer));
        if let Some(dispatcher) = lowering.dispatchers.get(&pointer) {
            let record = dispatcher.call(&[vec![address], self.arguments(targets[0], call)].concat());
            let values: Vec<_> = (0..=call.results.len() as u32).map(|index| record.field(index)).collect();
            return self.take_results(call, &values);
        }
        switch_on_address(address, targets, |id| {
            self.call_function(id, call);
            self.forget_results(instruction);
        });
    }

    fn call_function(&mut self, id: FuncId, call: Call<'u>) {
        let arguments = self.arguments(id, call);
        self.take_results(call, &self.lowering.invoke(id, &arguments));
    }

    /// One value for each parameter of `callee`. The argument for one of unknown size may be left out.
    fn arguments(&mut self, callee: FuncId, call: Call<'u>) -> Vec<Value<'u>> {
        let lowering = self.lowering;
        let argument = |(index, &parameter): (usize, &Parameter)| {
            let ty = lowering.value_type(parameter);
            match call.arguments.get(index) {
                Some(&Operand::Symbol(Symbol::Variable(id), _)) if is_unsized(lowering.module.storage(parameter)) => {
                    self.private_variable(id)
                }
                Some(operand) => self.fetch(operand, ty),
                None => lowering.unit.zero(ty),
            }
        };
        lowering.module[callee].parameters.iter().enumerate().map(argument).collect()
    }

    /// `values` may have one more than the call has results, which says whether the thread has ended.
    fn take_results(&mut self, call: Call<'u>, values: &[Value<'u>]) {
        call.results.iter().zip(values).for_each(|(operand, &value)| self.deliver(operand, value));
        if let Some(exited) = values.get(call.results.len()) {
            let next = self.lowering.unit.new_block();
            exited.branch(self.exiting, next);
            self.lowering.unit.enter(next);
        }
    }
}
