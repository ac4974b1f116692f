//! An address's text, evaluated, is what the instructions compute.

use crate::{HEADER, body, kernel, parse};
use splice_ptx::{Addresses, Cfg, DefUse};

/// The address of the last instruction.
fn address(statements: &str, block: Option<[u32; 3]>) -> String {
    let module = parse(&kernel(&format!(".reg .pred p; .reg .b16 h; .reg .b32 %r<99999>;\n{statements}")));
    let cfg = Cfg::new(body(&module));
    let flow = DefUse::new(body(&module), &cfg);
    let mut addresses = Addresses::new(&module, module.kernel(None).unwrap(), &flow, block);
    addresses.of(body(&module).range().last().unwrap()).unwrap().text
}

/// The text is a constant expression of PTX too, once its names are numbers.
fn evaluate(text: &str, indices: [(&str, i32); 3]) -> i32 {
    let expression = indices.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, &value.to_string()));
    let module = parse(&format!("{HEADER}.global .s32 x = {expression};"));
    let bytes = &module.variables[0].initializer.as_ref().unwrap().bytes;
    i32::from_le_bytes(bytes[..].try_into().unwrap_or_default())
}

/// An instruction, in which `A` and `B` are registers and `K` is a constant below 8, and its exact result.
type Operation = (&'static str, fn(i64, i64, i64) -> i64);

const OPERATIONS: [Operation; 20] = [
    ("add.s32 D, A, B", |a, b, _| a + b),
    ("sub.s32 D, A, K", |a, _, k| a - k),
    ("sub.s32 D, A, B", |a, b, _| a - b),
    ("mad.lo.s32 D, A, K, B", |a, b, k| a * k + b),
    ("shl.b32 D, A, K", |a, _, k| a << k),
    ("shr.s32 D, A, K", |a, _, k| a >> k),
    ("shr.u32 D, A, K", |a, _, k| (a as u32 >> k) as i32 as i64),
    ("and.b32 D, A, K * 5", |a, _, k| a & (k * 5)),
    ("and.b32 D, A, -K", |a, _, k| a & -k),
    ("or.b32 D, A, K * 6", |a, _, k| a | (k * 6)),
    ("or.b32 D, A, B", |a, b, _| a | b),
    ("xor.b32 D, A, B", |a, b, _| a ^ b),
    ("xor.b32 D, A, K * 9", |a, _, k| a ^ (k * 9)),
    ("not.b32 D, A", |a, _, _| !a),
    ("bfe.u32 D, A, K, 3", |a, _, k| a >> k & 7),
    ("bfe.s32 D, A, K, 1", |a, _, k| -(a >> k & 1)),
    ("bfi.b32 D, A, B, K, 2", |a, b, k| b & !(3 << k) | (a & 3) << k),
    ("rem.s32 D, A, 1 << K", |a, _, k| a % (1 << k)),
    ("and.b32 D, A, 1 << K; setp.eq.u32 p, D, 0; selp.b32 D, 5, 48, p", |a, _, k| if a >> k & 1 == 0 { 5 } else { 48 }),
    ("cvt.u16.u32 h, A; shl.b16 h, h, K; cvt.s32.s8 D, h", |a, _, k| ((a << k) as i8).into()),
];

#[test]
fn random_index_arithmetic_gives_the_value_of_every_thread() {
    let mut described = 0;
    for seed in 0..3000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = String::from("mov.u32 %r0, %tid.x; mov.u32 %r1, %tid.y; mov.u32 %r2, %ctaid.y;\n");
        let mut threads = [(); 6].map(|()| vec![random.i64(0..64), random.i64(0..4), random.i64(0..100)]);
        let last = random.usize(3..9);
        for d in 3..=last {
            let (template, exact) = random.choice(OPERATIONS).unwrap();
            let (a, b, k) =
                (if random.bool() { d - 1 } else { random.usize(..d) }, random.usize(..d), random.i64(0..8));
            let named = [("D", d), ("A", a), ("B", b)]
                .iter()
                .fold(template.to_owned(), |it, (role, index)| it.replace(role, &format!("%r{index}")));
            text += &(named.replace('K', &k.to_string()) + ";\n");
            threads.iter_mut().for_each(|values| values.push(exact(values[a], values[b], k)));
        }
        let sum = address(&format!("{text}ld.shared.u32 %r0, [%r{last}];"), Some([64, 4, 1]));
        if sum.contains("%r") {
            continue;
        }
        described += 1;
        for values in threads.iter().filter(|values| values.iter().all(|&value| i32::try_from(value).is_ok())) {
            let thread = (values[0] + 64 * values[1]) as i32;
            let indices = [("lane", thread % 32), ("warp", thread / 32), ("block.y", values[2] as i32)];
            assert_eq!(evaluate(&sum, indices), values[last] as i32, "{text}{sum} at {indices:?}");
        }
    }
    assert!(described > 2000, "{described}");
}

#[test]
fn thread_indices_are_lane_and_warp_only_where_the_block_makes_them_so() {
    let text = "mov.u32 %r0, %tid.x; mov.u32 %r1, %tid.y; mov.u32 %r2, %ntid.x; mad.lo.u32 %r3, %r1, %r2, %r0;
        ld.shared.u32 %r4, [%r3+4];";
    assert_eq!(address(text, Some([16, 8, 1])), "4 + lane + 32*warp");
    assert_eq!(address(text, Some([24, 4, 1])), "4 + tid.x + 24*tid.y");
    assert_eq!(address(text, None), "4 + tid.x + ntid.x*tid.y");
}

#[test]
fn what_is_no_sum_keeps_its_name() {
    let clamped = "mov.u32 %r0, %laneid; min.u32 %r1, %r0, 7; bfi.b32 %r2, %r1, %r0, 2, 30; ld.shared.u32 %r3, [%r2];";
    assert_eq!(address(clamped, None), "(lane%4) + 4*%r1");
    assert_eq!(address("mov.u32 %r0, 8; @p mov.u32 %r0, 4; ld.shared.u32 %r1, [%r0];", None), "%r0");
    assert_eq!(address("mov.u32 %r0, 8; L: add.u32 %r0, %r0, %r0; @p bra L; ld.shared.u32 %r1, [%r0];", None), "2*%r0");
}

#[test]
fn two_values_of_one_register_do_not_cancel() {
    let text = "mov.u32 %r0, 8; @p mov.u32 %r0, 4; mov.u32 %r1, %r0; @p mov.u32 %r0, 2; sub.u32 %r2, %r0, %r1;";
    assert_eq!(address(&format!("{text} ld.shared.u32 %r3, [%r2];"), None), "-%r0 + %r0");
}

#[test]
fn a_loop_that_advances_evenly_counts_trips() {
    let after = |start: &str, trip: &str| {
        address(
            &format!("{start} mov.u32 %r0, 8; L: mov.u32 %r2, %r0; {trip} @p bra L; ld.shared.u32 %r3, [%r2];"),
            None,
        )
    };
    assert_eq!(after("", "add.u32 %r0, %r0, 4;"), "8 + 4*trips(line 6)");
    assert_eq!(after("mov.u32 %r0, 1;", "add.u32 %r1, %r0, 4; mov.u32 %r0, %r1;"), "8 + 4*trips(line 6)");
    assert_eq!(after("", "add.u32 %r1, %r0, 4; M: mov.u32 %r0, %r1; @p bra M;"), "%r0");
    assert_eq!(after("", "@p mov.u32 %r0, 0; add.u32 %r0, %r0, 4;"), "%r0");
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let chain: String = (0..50_000).map(|index| format!("add.u32 %r{}, %r{index}, 2;", index + 1)).collect();
    assert_eq!(address(&format!("mov.u32 %r0, %laneid; {chain} ld.shared.u32 %r0, [%r50000];"), None), "100000 + lane");
}
