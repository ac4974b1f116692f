//! Phases, their tiles, and what the map says of them.

use crate::{body, fixture, kernel, parse, repository};
use splice_ptx::{Cfg, Module, PhaseMap, phases};

const REGISTERS: &str = ".reg .pred p; .reg .b32 a, b, c, d, e, f, x; .reg .b64 at;";

/// `{d, e}` = `{a, a}` x `b` + `{c, c}`, with these names.
fn mma([d, e]: [&str; 2], a: &str, c: [&str; 2]) -> String {
    format!(
        "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {{{d}, {e}}}, {{{a}, {a}}}, {{b}}, {{{}}};\n",
        c.join(",")
    )
}

fn map(statements: &str, first: std::ops::RangeInclusive<usize>) -> PhaseMap {
    let module = parse(&kernel(&format!("{REGISTERS}\n{statements}")));
    PhaseMap::focused(&module, module.kernel(None).unwrap(), None, first)
}

#[test]
fn a_tile_is_a_chain_even_through_packing_moves() {
    let module = parse(&fixture("phases.ptx"));
    let found = phases(body(&module), &Cfg::new(body(&module)));
    let [_, second] = &found[..] else { panic!("{found:?}") };
    let chains: Vec<_> = second.tiles.iter().map(|tile| tile.chain()).collect();
    assert_eq!(chains, [&[second.mmas[0], second.mmas[2]][..], &[second.mmas[1]]]);
}

#[test]
fn phase_47_of_the_swin_block_has_16_tiles_of_4() {
    let module = Module::read(&repository("recipes/swin/kernel.ptx")).unwrap();
    let body = module[module.kernel(Some("swin_block")).unwrap()].body.as_ref().unwrap();
    let found = phases(body, &Cfg::new(body));
    assert_eq!(found[46].tiles.iter().map(|tile| tile.chain().len()).collect::<Vec<_>>(), [4; 16]);
}

#[test]
fn a_result_from_the_middle_of_a_tile_has_its_readers() {
    let tile = mma(["d", "e"], "a", ["c", "c"]) + &mma(["f", "x"], "a", ["d", "e"]);
    let map = map(&format!("{tile} st.shared.b32 [0], d; st.global.b32 [at], f;"), 1..=1);
    assert_eq!((map.phases[0].phase.tiles.len(), map.phases[0].destinations().as_str()), (1, "global shared"));
}

#[test]
fn every_guarded_write_is_a_source() {
    let writes = "@p add.f16x2 a, a, x;".repeat(20_000);
    let map = map(&format!("ld.shared.b32 a, [0]; {writes} {}", mma(["d", "e"], "a", ["c", "c"])), 1..=1);
    let a = &map.phases[0].inputs[0];
    assert_eq!((a.origin().as_str(), a.through["add"]), ("~shared", 20_000));
}

#[test]
fn a_chain_through_every_phase_is_cut_short_and_says_so() {
    let chain = |count| (mma(["d", "e"], "a", ["c", "c"]) + "add.f16x2 a, a, d;").repeat(count);
    let told = |map: &PhaseMap, number: usize| {
        let summary = &map.phases[number - 1];
        format!("{}; {}", summary.inputs[0].origin(), summary.destinations())
    };
    assert_eq!(told(&map(&chain(100), 1..=100), 90), "~D1-89; A91-100");
    let long = map(&chain(2000), 1900..=1900);
    assert_eq!(told(&long, 1900), "~D1-1899; A1901-2000");
    assert_eq!(told(&long, 1000), "~D996-999 ...; A1001-1004 ...");
    let listed: usize = long.phases.iter().map(|it| it.inputs[0].phases.len() + it.readers.len()).sum();
    assert!(listed < 200_000, "{listed}");
}
