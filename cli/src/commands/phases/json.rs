//! The phase map as JSON.

use serde_json::{Value, json};
use splice_ptx::{Between, Input, PhaseMap, PhaseSummary, Reader, Transfer, Word};

pub fn map(map: &PhaseMap, shown: &[PhaseSummary]) -> Value {
    json!({
        "verdict": "ok",
        "kernel": map.function,
        "phases": shown.iter().map(phase).collect::<Value>(),
        "tail": between(&map.tail),
    })
}

fn phase(summary: &PhaseSummary) -> Value {
    let [a, b, c] = summary.inputs.each_ref().map(input);
    let products = summary.products.iter().map(|(mma, count)| json!({ "form": mma.to_string(), "count": count }));
    let readers = summary.readers.iter().map(|reader| match reader {
        Reader::Phase(phase, role) => json!({ "phase": phase, "operand": role.name() }),
        Reader::Effect(effect) => json!({ "effect": effect }),
    });
    let mut phase = json!({
        "phase": summary.phase.number,
        "mma": summary.phase.mmas.len(),
        "first_line": summary.first_line,
        "last_line": summary.last_line,
        "tiles": summary.phase.tiles.len(),
        "in_loop": summary.in_loop,
        "products": products.collect::<Value>(),
        "a": a,
        "b": b,
        "c": c,
        "readers": readers.collect::<Value>(),
        "before": between(&summary.before),
    });
    let inputs = summary.inputs.iter().filter(|input| input.cut_short).map(|input| input.role.name());
    let cut_short: Vec<_> = inputs.chain(summary.readers_cut_short.then_some("readers")).collect();
    if !cut_short.is_empty() {
        phase["cut_short"] = cut_short.into();
    }
    phase
}

fn input(input: &Input) -> Value {
    let word = |word: &Word| match *word {
        Word::Constant(bits) => json!({ "constant": bits }),
        Word::Loaded { load, element, offset } => json!({ "load": load, "element": element, "offset": offset }),
        Word::Computed => Value::Null,
    };
    json!({
        "phases": input.phases,
        "loads": input.loads.iter().map(transfer).collect::<Value>(),
        "through": input.through,
        "fragments": input.fragments.iter().map(|words| words.iter().map(word).collect::<Value>()).collect::<Value>(),
    })
}

fn transfer(transfer: &Transfer) -> Value {
    let address = transfer.address.as_ref();
    json!({
        "line": transfer.line,
        "instruction": transfer.name,
        "memory": transfer.memory,
        "address": address.map(|address| &address.text),
        "base": address.map(|address| &address.base),
        "constant": address.map(|address| address.constant),
        "source": transfer.source.as_ref().map(|source| &source.text),
    })
}

fn between(between: &Between) -> Value {
    json!({
        "instructions": between.instructions,
        "stores": between.stores.iter().map(transfer).collect::<Value>(),
        "barriers": between.barriers,
        "branches": between.branches,
    })
}
