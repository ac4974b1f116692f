//! Gathers: the one form in which values cross lanes, until they become instructions at the very end.
//!
//! A *gather* gives each lane one of its sources, as some lane holds it; its *route* is the table that says which.
//! Shuffles, fragment exchanges and `ldmatrix` addresses are all gathers. Two routes compose by looking one up in
//! the other, which is how exchanges cancel. In the IR a gather is a call of a function that stands for its route.

use crate::wave::Wave;
use rustc_hash::FxHashMap;
use splice_llvm::{Ty, Value};
use std::rc::Rc;

/// What one lane reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cell {
    pub(crate) source: u8,
    pub(crate) lane: u8,
}

/// A cell for each hardware lane.
pub(crate) type Route = Rc<[Cell]>;

/// Sources are distinct, all used, and in the order of their first use, so that equal gathers compare equal.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Gather<'u> {
    pub(crate) sources: Vec<Value<'u>>,
    pub(crate) route: Route,
}

impl<'u> Gather<'u> {
    /// From what each hardware lane reads: a value, and the hardware lane that holds it.
    pub(crate) fn new(wave: &Wave, mut read: impl FnMut(usize) -> (Value<'u>, usize)) -> Self {
        let mut sources = Vec::new();
        let cells = (0..wave.size()).map(|reader| {
            let (value, lane) = read(reader);
            let source = sources.iter().position(|&known| known == value).unwrap_or_else(|| {
                sources.push(value);
                sources.len() - 1
            });
            Cell { source: source as u8, lane: if value.is_constant() { reader } else { lane } as u8 }
        });
        Self { route: cells.collect(), sources }
    }

    /// The same in PTX lanes, within each warp.
    pub(crate) fn in_warp(wave: &Wave, read: impl Fn(usize) -> (Value<'u>, usize)) -> Self {
        Self::new(wave, |reader| {
            let (value, lane) = read(wave.ptx(reader));
            (value, wave.hardware(lane, reader))
        })
    }

    /// One of the two results of swapping a pair's index with a bit of the PTX lane.
    pub(crate) fn exchange(wave: &Wave, pair: [Value<'u>; 2], bit: u32, index: usize) -> Self {
        Self::in_warp(wave, |lane| (pair[lane >> bit & 1], lane & !(1 << bit) | index << bit))
    }

    pub(crate) fn read(&self, reader: usize) -> (Value<'u>, usize) {
        let cell = self.route[reader];
        (self.sources[usize::from(cell.source)], cell.lane.into())
    }

    /// The same route over other sources.
    pub(crate) fn over(&self, wave: &Wave, sources: &[Value<'u>]) -> Self {
        Self::new(wave, |reader| (sources[usize::from(self.route[reader].source)], self.route[reader].lane.into()))
    }

    pub(crate) fn stays_in_lane(&self) -> bool {
        self.route.iter().enumerate().all(|(reader, cell)| usize::from(cell.lane) == reader)
    }

    /// Its source, if it only passes that on.
    pub(crate) fn trivial(&self) -> Option<Value<'u>> {
        (self.sources.len() == 1 && self.stays_in_lane()).then_some(self.sources[0])
    }
}

/// The functions that stand for routes.
#[derive(Default)]
pub(crate) struct Gathers<'u> {
    functions: FxHashMap<(Route, Ty), Value<'u>>,
    routes: FxHashMap<Value<'u>, Route>,
}

impl<'u> Gathers<'u> {
    pub(crate) fn build(&mut self, gather: &Gather<'u>) -> Value<'u> {
        if let Some(value) = gather.trivial() {
            return value;
        }
        let ty = gather.sources[0].ty();
        let function = *self.functions.entry((gather.route.clone(), ty)).or_insert_with(|| {
            let function = gather.sources[0].unit.add_function("gather", ty, &vec![ty; gather.sources.len()]);
            function.set_flags(&["memory", "convergent", "nounwind", "willreturn"]);
            self.routes.insert(function, gather.route.clone());
            function
        });
        function.call(&gather.sources)
    }

    /// Both results of the exchange between PTX's layout and the row layout. It is its own inverse.
    pub(crate) fn exchange(&mut self, wave: &Wave, pair: [Value<'u>; 2]) -> [Value<'u>; 2] {
        [0, 1].map(|index| self.build(&Gather::exchange(wave, pair, 0, index)))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.routes.is_empty()
    }

    pub(crate) fn is_gather(&self, value: Value<'u>) -> bool {
        value.callee().is_some_and(|callee| self.routes.contains_key(&callee))
    }

    /// The gather that a value is, if any.
    pub(crate) fn get(&self, wave: &Wave, value: Value<'u>) -> Option<Gather<'u>> {
        let stored = Gather { route: self.routes.get(&value.callee()?)?.clone(), sources: value.operands() };
        // Other rewrites may have made two sources the same, or one a constant.
        let distinct =
            stored.sources.iter().enumerate().all(|(i, s)| !s.is_constant() && !stored.sources[..i].contains(s));
        Some(if distinct { stored } else { stored.over(wave, &stored.sources) })
    }
}
