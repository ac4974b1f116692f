//! The phase map as a table, and then each phase's loads and stores with their addresses.

use crate::render::{counted, grouped, table};
use splice_ptx::{Between, Input, PhaseMap, PhaseSummary, Transfer, Word};
use std::collections::{BTreeMap, BTreeSet};

const WIDTH: usize = 116;

pub fn map(map: &PhaseMap, shown: &[PhaseSummary], brief: bool) -> String {
    if map.phases.is_empty() {
        return format!("{}: no mma, and so no phases", map.function);
    }
    let mmas: usize = map.phases.iter().map(|summary| summary.phase.mmas.len()).sum();
    let ends = shown.last().is_some_and(|last| last.phase.number == map.phases.len());
    let mut lines =
        vec![format!("{}: {}, {} mma\n", map.function, counted(map.phases.len(), "phase"), grouped(mmas as u64))];
    lines.push(overview(shown, ends.then_some(&map.tail)));
    lines.push("\n~ through arithmetic, not only mov; * in a loop".to_owned());
    if shown.iter().any(|it| it.readers_cut_short || it.inputs.iter().any(|input| input.cut_short)) {
        lines.push("... and more, too far away to follow for every phase; `--phase N` follows one further".to_owned());
    }
    if !brief {
        shown.iter().for_each(|summary| detail(summary, &mut lines));
        if ends && !map.tail.stores.is_empty() {
            lines.push("\nafter the last phase".to_owned());
            stores(&map.tail, &mut lines);
        }
        lines.push(
            "\nparam[N] is the value at byte N of the parameters; offsets are bytes past the address above them."
                .to_owned(),
        );
        if lines.iter().any(|line| line.contains("tid.")) {
            lines.push(
                "With `--block X,Y,Z`, `tid` is told as lane and warp, where the block's shape allows.".to_owned(),
            );
        }
    }
    lines.join("\n")
}

fn overview(shown: &[PhaseSummary], tail: Option<&Between>) -> String {
    let mut rows = vec![
        ["phase", "lines", "mma", "tiles", "shape.D.A.B.C", "A", "B", "C", "D goes to", "before it"].map(String::from),
    ];
    for summary in shown {
        let [a, b, c] = summary.inputs.each_ref().map(Input::origin);
        rows.push([
            format!("{}{}", summary.phase.number, if summary.in_loop { "*" } else { "" }),
            format!("{}-{}", summary.first_line, summary.last_line),
            summary.phase.mmas.len().to_string(),
            summary.phase.tiles.len().to_string(),
            summary.products.iter().map(|(mma, _)| mma.to_string()).collect::<Vec<_>>().join(" "),
            a,
            b,
            c,
            summary.destinations(),
            events(&summary.before),
        ]);
    }
    rows.extend(tail.map(|tail| ["end", "", "", "", "", "", "", "", "", &events(tail)].map(String::from)));
    table(&rows)
}

/// `120 instructions: 6 shared stores, 1 barrier`.
fn events(between: &Between) -> String {
    let mut kinds: BTreeMap<String, usize> = BTreeMap::new();
    for store in &between.stores {
        let kind = if store.memory == "call" { store.memory.clone() } else { format!("{} store", store.memory) };
        *kinds.entry(kind).or_default() += 1;
    }
    let others = [("barrier", between.barriers.len()), ("jump", between.branches.len())];
    let all = kinds.iter().map(|(kind, &count)| (kind.as_str(), count)).chain(others).filter(|(_, count)| *count > 0);
    let events: Vec<_> = all.map(|(kind, count)| counted(count, kind)).collect();
    let colon = if events.is_empty() { "" } else { ": " };
    format!("{}{colon}{}", counted(between.instructions, "instruction"), events.join(", "))
}

fn detail(summary: &PhaseSummary, lines: &mut Vec<String>) {
    lines.push(format!("\nphase {}", summary.phase.number));
    stores(&summary.before, lines);
    summary.inputs.iter().for_each(|input| operand(input, lines));
}

fn operand(input: &Input, lines: &mut Vec<String>) {
    let letter = input.role.name().to_uppercase();
    let through: Vec<_> = input.through.iter().map(|(opcode, count)| format!("{count} {opcode}")).collect();
    let through = if through.is_empty() { String::new() } else { format!(", through {}", through.join(", ")) };
    lines.push(format!("  {letter}  {}: {}{through}", counted(input.fragments.len(), "fragment"), input.origin()));
    let mut fragments_of = vec![Vec::new(); input.loads.len()];
    for (fragment, words) in input.fragments.iter().enumerate() {
        for word in words {
            if let Word::Loaded { load, .. } = *word {
                fragments_of[load].push(fragment);
            }
        }
    }
    for group in groups(&input.loads) {
        lines.push(format!("     {}", heading(&input.loads, &group)));
        let start = constant(lowest(&input.loads, &group));
        let fragments: BTreeSet<_> = group.iter().flat_map(|&load| &fragments_of[load]).collect();
        let placed = fragments.into_iter().filter_map(|&index| {
            Some(format!("{letter}[{index}] {}", offsets(&input.fragments[index], &input.loads, &group, start)?))
        });
        let placed: Vec<_> = placed.collect();
        wrap(if placed.is_empty() { constants(&input.loads, &group) } else { placed }, lines);
    }
}

/// The stores and the barriers, in the order of the text.
fn stores(between: &Between, lines: &mut Vec<String>) {
    let (mut stores, mut barriers) = (&between.stores[..], &between.barriers[..]);
    while !stores.is_empty() || !barriers.is_empty() {
        let (next, passed);
        (next, stores) =
            stores.split_at(stores.partition_point(|it| barriers.first().is_none_or(|&line| it.line <= line)));
        for group in groups(next) {
            lines.push(format!("  -  {}", heading(next, &group)));
            wrap(constants(next, &group), lines);
        }
        (passed, barriers) =
            barriers.split_at(barriers.partition_point(|&line| stores.first().is_none_or(|it| line < it.line)));
        let numbers: Vec<_> = passed.iter().map(usize::to_string).collect();
        lines.extend((!passed.is_empty()).then(|| format!("  -  barrier at line {}", numbers.join(", "))));
    }
}

/// The indices of transfers that differ only in their constants, in order of first appearance.
fn groups(transfers: &[Transfer]) -> Vec<Vec<usize>> {
    let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, transfer) in transfers.iter().enumerate() {
        let bases = [&transfer.address, &transfer.source].map(|address| address.as_ref().map(|it| &it.base));
        groups.entry((&transfer.name, bases)).or_default().push(index);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_unstable();
    groups
}

fn constant(transfer: &Transfer) -> i64 {
    transfer.address.as_ref().map_or(0, |address| address.constant)
}

/// The member of a group with the lowest address, from which the others' offsets count.
fn lowest<'a>(transfers: &'a [Transfer], group: &[usize]) -> &'a Transfer {
    group.iter().map(|&index| &transfers[index]).min_by_key(|it| constant(it)).unwrap_or(&transfers[group[0]])
}

fn heading(transfers: &[Transfer], group: &[usize]) -> String {
    let (first, lowest) = (&transfers[group[0]], lowest(transfers, group));
    let addresses = lowest.address.iter().chain(&lowest.source).map(|address| format!(" [{}]", address.text));
    let address = addresses.collect::<Vec<_>>().join(" <-");
    format!("{} x {}{address}, from line {}", group.len(), first.name, first.line)
}

fn constants(transfers: &[Transfer], group: &[usize]) -> Vec<String> {
    let lowest = lowest(transfers, group);
    let offsets = group.iter().map(|&index| {
        let sources = transfers[index].source.as_ref().zip(lowest.source.as_ref());
        let from = sources.map(|(this, first)| format!(" <- {:+}", this.constant.wrapping_sub(first.constant)));
        format!("+{}{}", constant(&transfers[index]).abs_diff(constant(lowest)), from.unwrap_or_default())
    });
    if group.len() > 1 && lowest.address.is_some() { offsets.collect() } else { Vec::new() }
}

/// Where a fragment's registers were loaded from, past the constant `start`: `+512` if they follow each other, else
/// `+0,+64`; with `#N` for result N of a matrix load, and `_` for one from elsewhere.
fn offsets(words: &[Word], loads: &[Transfer], group: &[usize], start: i64) -> Option<String> {
    let place = |word: &Word| match *word {
        Word::Loaded { load, element, offset } if group.binary_search(&load).is_ok() => {
            Some((load, element, constant(&loads[load]).abs_diff(start), offset))
        }
        _ => None,
    };
    let places: Vec<_> = words.iter().map(place).collect();
    let (load, element, ..) = places.iter().find_map(|place| *place)?;
    let in_order = (element..).zip(&places).all(|(next, place)| place.is_some_and(|it| (it.0, it.1) == (load, next)));
    let texts = places.iter().take(if in_order { 1 } else { places.len() }).map(|place| match *place {
        Some((_, _, at, Some(offset))) => format!("+{}", at.wrapping_add(offset.into())),
        Some((_, element, at, None)) => format!("+{at}#{element}"),
        None => "_".to_owned(),
    });
    Some(texts.collect::<Vec<_>>().join(","))
}

fn wrap(items: Vec<String>, lines: &mut Vec<String>) {
    let first = lines.len();
    for item in items {
        match lines[first..].last_mut() {
            Some(line) if line.len() + item.len() < WIDTH => *line += &format!("  {item}"),
            _ => lines.push(format!("       {item}")),
        }
    }
}
