//! `vprintf` and `__assertfail`. They append records to a buffer that the host reads, in the format of
//! docs/translation.md.

use super::Lowering;
use splice_llvm::LLVMAtomicRMWBinOp::LLVMAtomicRMWBinOpAdd;
use splice_llvm::{I8, I32, I64, Linkage, Memory, Ty, Value};
use splice_ptx::{Axis, FuncId, Function, MemoryScope, Order, Special};

/// The variable that holds the buffer's address, or 0.
pub(crate) const LOG_VARIABLE: &str = "splice.log";
const HEADER_BYTES: u32 = 8;
const PRINTF: u32 = 1;
const ASSERTION: u32 = 2;

pub(crate) fn is_logging(function: &Function) -> bool {
    let signature = (function.name.as_str(), function.parameters.len(), function.results.len());
    function.body.is_none() && matches!(signature, ("vprintf", 2, 1) | ("__assertfail", 5, 0))
}

/// Goes over a record's items. With no record yet it only measures them.
struct Writer<'u> {
    record: Option<Value<'u>>,
    /// A slot that holds the record's size so far.
    size: Value<'u>,
}

impl<'u> Writer<'u> {
    /// Makes room for an item, and gives its place.
    fn claim(&self, bytes: Value<'u>) -> Option<Value<'u>> {
        let start = self.size.load(I32);
        self.size.store(start + bytes);
        self.record.map(|record| record.offset(start))
    }

    fn value(&self, value: Value<'u>) {
        if let Some(place) = self.claim(value.unit.int(I32, 8)) {
            place.store(value.to_width(64));
        }
    }

    fn string(&self, address: Value<'u>) {
        let (unit, text) = (address.unit, address.to_pointer(Memory::FLAT));
        let measure =
            || unit.repeat([unit.int(I32, -1)], |[last]| ([last + 1], text.offset(last + 1).load(I8).differs(0)));
        let [length] = address.equals(0).choose(|| [unit.zero(I32)], measure);
        self.value(length);
        if let Some(place) = self.claim((length + 7) & !7) {
            length.differs(0).when(|| {
                unit.repeat([unit.zero(I32)], |[at]| {
                    place.offset(at).store(text.offset(at).load(I8));
                    ([at + 1], (at + 1).below(length))
                });
            });
        }
    }

    /// The format and the arguments that it names; gives their number.
    fn formatted(&self, format: Value<'u>, arguments: Value<'u>) -> Value<'u> {
        let (unit, text, arguments) =
            (format.unit, format.to_pointer(Memory::FLAT), arguments.to_pointer(Memory::FLAT));
        self.string(format);
        let (zero, no) = (unit.zero(I32), unit.bool(false));
        let [_, _, count, ..] = unit.repeat([zero, zero, zero, no, no], |[at, taken, count, inside, long]| {
            let character = text.offset(at).load(I8);
            let among = |set: &str| set.bytes().fold(no, |found, it| found | character.equals(u32::from(it)));
            let (converts, star) = (inside & among("diouxXcspaAeEfFgG"), inside & among("*"));
            let wide = converts & (long & !among("c") | among("spaAeEfFgG"));
            let take = || {
                let start = taken.unless(wide, (taken + 7) & !7);
                let place = arguments.offset(start);
                let [value] = wide.choose(|| [place.load(I64)], || [place.load(I32).to_width(64)]);
                among("s").when(|| self.string(value));
                (!among("s")).when(|| self.value(value));
                [(start + 4).unless(wide, start + 8), count + 1]
            };
            let [taken, count] = (converts | star).choose(take, || [taken, count]);
            let inside = (inside ^ among("%")) & !converts;
            ([at + 1, taken, count, inside, inside & (long | among("lzjt"))], character.differs(0))
        });
        count
    }
}

impl<'u> Lowering<'u> {
    pub(super) fn define_logging(&self, id: FuncId) -> Option<Value<'u>> {
        let (unit, declared) = (self.unit, Some(&self.module[id]).filter(|it| is_logging(it))?);
        let name = format!("{}.func", declared.name);
        if declared.name == "vprintf" {
            let function = unit.add_function(&name, I32, &[I64, I64]);
            let parameters = function.parameters();
            unit.enter(unit.add_block(function));
            let log = || [self.log(PRINTF, |writer| writer.formatted(parameters[0], parameters[1]))];
            unit.ret(Some(parameters[0].differs(0).choose(log, || [self.word(!0)])[0]));
            return Some(function);
        }
        let function = unit.add_function(&name, Ty::Void, &[I64, I64, I32, I64, I64]);
        let parameters = function.parameters();
        unit.enter(unit.add_block(function));
        self.log(ASSERTION, |writer| {
            [0, 1, 3].into_iter().for_each(|index| writer.string(parameters[index]));
            writer.value(parameters[2]);
            for register in [Special::Ctaid, Special::Tid] {
                [Axis::X, Axis::Y, Axis::Z].into_iter().for_each(|axis| writer.value(self.special(register(axis))));
            }
            parameters[2]
        });
        unit.trap();
        unit.ret(None);
        Some(function)
    }

    /// Appends a record if there is room for it, and gives what `items` gives.
    fn log(&self, kind: u32, items: impl Fn(&Writer<'u>) -> Value<'u>) -> Value<'u> {
        let unit = self.unit;
        let variable =
            unit.variable(LOG_VARIABLE).unwrap_or_else(|| unit.add_variable(LOG_VARIABLE, I64, Memory::GLOBAL));
        variable.aligned(8).set_linkage(Linkage::Exported);
        let (address, size) = (variable.load(I64), unit.slot(I32));
        size.store(self.word(HEADER_BYTES));
        let result = items(&Writer { record: None, size });
        let (buffer, bytes) = (address.to_pointer(Memory::GLOBAL), size.load(I32));
        address.differs(0).when(|| {
            let (relaxed, capacity) =
                (super::memory::atomicity(Order::Relaxed, MemoryScope::Gpu), buffer.offset(4).load(I32));
            // Once it is full nothing more is added, so that the count cannot wrap around.
            buffer.load(I32).atomic(relaxed).at_most(capacity, false).when(|| {
                let start = buffer.modify(LLVMAtomicRMWBinOpAdd, bytes, relaxed);
                (start + bytes).at_most(capacity, false).when(|| {
                    let record = buffer.offset(start + HEADER_BYTES);
                    record.store(unit.vector(&[bytes, self.word(kind)]));
                    size.store(self.word(HEADER_BYTES));
                    items(&Writer { record: Some(record), size });
                });
            });
        });
        result
    }
}
