//! Replacing phases by their own scaffold matches, in seeded kernels that reuse registers and scatter their readers.

use crate::harness::{Scratch, splice};
use fastrand::Rng;
use splice_edit::{Scaffold, Wanted};
use splice_ptx::Module;
use splice_support::Source;
use std::ops::{Range, RangeInclusive};

const REGISTERS: usize = 44;
/// Registers mostly keep to one use, as they do in real kernels.
const SUMS: Range<usize> = 0..20;
const OPERANDS: Range<usize> = 20..36;
const OTHERS: Range<usize> = 36..REGISTERS;
const PHASES: usize = 4;

struct Kernel {
    rng: Rng,
    text: String,
}

impl Kernel {
    fn register(&mut self, part: Range<usize>) -> String {
        format!("%r{}", self.rng.usize(part))
    }

    fn between_phases(&mut self) {
        let written = if self.rng.usize(..8) == 0 { 0..REGISTERS } else { OTHERS };
        let [d, a, b, operand] = [written, 0..REGISTERS, 0..REGISTERS, OPERANDS].map(|part| self.register(part));
        let offset = 4 * self.rng.usize(..8);
        self.text += &match self.rng.usize(..12) {
            0 => format!("mov.b32 {d}, {a};"),
            1 => format!("{{ .reg .b32 t; xor.b32 t, {operand}, 5;\n add.s32 {d}, t, {a}; }}"),
            2 => format!("setp.lt.s32 %p, {a}, {b}; @%p add.s32 {d}, {d}, 7;"),
            3 => format!("add.cc.u32 {d}, {a}, {b};\naddc.u32 {d}, {d}, 0;"),
            4 => format!("st.shared.b32 [%own+{offset}], {a};"),
            5 => format!("ld.shared.b32 {d}, [%own+{offset}];"),
            6 => "bar.sync 0;".to_owned(),
            7 => format!("st.global.b32 [%out+{}], {a};", 4 * REGISTERS + offset),
            8 | 9 => format!("ld.global.nc.b32 {operand}, [%in+{offset}];"),
            _ => format!("xor.b32 {d}, {a}, {d};"),
        };
        self.text.push('\n');
    }

    /// Each `mma` continues a chain in place or starts one from older sums, and may multiply by earlier sums.
    fn phase(&mut self) {
        let vector = |first: usize, count| {
            format!("{{{}}}", (first..first + count).map(|index| format!("%r{index}")).collect::<Vec<_>>().join(", "))
        };
        let mut written = Vec::new();
        for _ in 0..self.rng.usize(1..=3) {
            let [d, other, earlier] = [(); 3].map(|()| self.rng.usize(SUMS) / 4 * 4);
            let c = if self.rng.bool() || written.contains(&other) { d } else { other };
            let a = if self.rng.usize(..6) == 0 { earlier } else { self.rng.usize(OPERANDS) };
            let operands = [vector(d, 4), vector(a, 2), vector(self.rng.usize(OPERANDS), 1), vector(c, 4)];
            self.text += &format!("mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 {};\n", operands.join(", "));
            written.push(d);
        }
        self.text += "add.s32 %trip, %trip, 0;\n";
    }
}

fn kernel(seed: u64) -> String {
    let head = ".version 8.4\n.target sm_89\n.address_size 64\n.entry k(.param .u64 in, .param .u64 out) {
        .reg .b32 %r<44>, %own, %trip; .reg .b64 %in, %out, %offset; .reg .pred %p;
        .shared .align 4 .b8 slots[1024];
        mov.u32 %own, %tid.x; mul.wide.u32 %offset, %own, 256; mov.u32 %trip, slots; mad.lo.u32 %own, %own, 32, %trip;
        ld.param.u64 %in, [in]; add.s64 %in, %in, %offset; ld.param.u64 %out, [out]; add.s64 %out, %out, %offset;\n";
    let mut kernel = Kernel { rng: Rng::with_seed(seed), text: head.to_owned() };
    kernel.text.extend((0..REGISTERS).map(|index| format!("ld.global.nc.b32 %r{index}, [%in+{}];\n", 4 * index + 32)));
    kernel.text.extend((0..8).map(|index| format!("st.shared.b32 [%own+{}], %r{index};\n", 4 * index)));
    kernel.text += "mov.u32 %trip, 0;\nagain:\n";
    for _ in 0..PHASES {
        kernel.phase();
        (0..kernel.rng.usize(..10)).for_each(|_| kernel.between_phases());
    }
    if kernel.rng.bool() {
        kernel.text += "add.s32 %trip, %trip, 1; setp.lt.s32 %p, %trip, 3; @%p bra again;\n";
    }
    kernel.text.extend((0..REGISTERS).map(|index| format!("st.global.b32 [%out+{}], %r{index};\n", 4 * index)));
    kernel.text + "ret;\n}\n"
}

/// `SPLICE_SEEDS` asks for a longer run.
fn seeds(usual: u64) -> Range<u64> {
    0..std::env::var("SPLICE_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

/// Writes a launch file for `k.ptx`.
fn launch(scratch: &Scratch) {
    let mut rng = Rng::with_seed(1);
    scratch.write("in.bin", (0..8192).map(|_| rng.u8(..)).collect::<Vec<_>>());
    let launch = "module = \"k.ptx\"\nbuffers.in.file = \"in.bin\"\nbuffers.out.size = 8192\n[[launch]]\nkernel = \"k\"
        grid = [1, 1, 1]\nblock = [32, 1, 1]\nargs = [{ ptr = \"in\" }, { ptr = \"out\" }]";
    scratch.write("launch.toml", launch);
}

/// Each call is placed among the steps that the calls before it have moved.
#[test]
fn several_complete_scaffolds_match_together() {
    let scratch = Scratch::new();
    launch(&scratch);
    for seed in seeds(3) {
        let text = kernel(seed);
        let module = Module::parse(Source::new(scratch.write("k.ptx", &text), &text)).unwrap();
        let (mut recipe, mut first) = ("launch = \"launch.toml\"\n".to_owned(), 1);
        while first <= PHASES {
            let (last, scaffold) = (first..=first + 1)
                .rev()
                .find_map(|last| Some((last, complete_scaffold(&module, first..=last, &scratch)?)))
                .unwrap_or_else(|| panic!("seed {seed}"));
            let tables = scaffold.recipe.text();
            recipe += &tables[tables.find("[[replace]]").unwrap()..tables.find("[pin]").unwrap()];
            first = last + 1;
        }
        let ran = splice(["apply", &scratch.write("all.toml", &recipe), "--out", &scratch.path("out")]);
        assert_eq!(ran.status, 0, "seed {seed}\n{text}{recipe}{}{}", ran.stdout, ran.stderr);
    }
}

/// The scaffold of some phases, with its files written, if it leaves nothing to write.
fn complete_scaffold(module: &Module, phases: RangeInclusive<usize>, scratch: &Scratch) -> Option<Scaffold> {
    let mut wanted = Wanted::default();
    wanted.folder = scratch.path("").into();
    wanted.launch = Some(scratch.path("launch.toml").into());
    wanted.phases = Some(format!("{}-{}", phases.start(), phases.end()));
    let scaffold = Scaffold::new(module, &wanted).ok().filter(|scaffold| scaffold.missing.is_empty())?;
    [&scaffold.recipe, &scaffold.hip].iter().for_each(|file| std::fs::write(file.path(), file.text()).unwrap());
    Some(scaffold)
}

#[test]
fn a_complete_scaffold_matches() {
    let scratch = Scratch::new();
    launch(&scratch);
    let mut moved = 0;
    for seed in seeds(6) {
        let text = kernel(seed);
        let module = Module::parse(Source::new(scratch.write("k.ptx", &text), &text)).unwrap();
        // The widest range that leaves nothing to write. One phase alone should always do.
        let mut ranges = (0..PHASES).rev().flat_map(|more| (1..=PHASES - more).map(move |first| first..=first + more));
        let scaffold = ranges.find_map(|phases| complete_scaffold(&module, phases, &scratch));
        let scaffold = scaffold.unwrap_or_else(|| panic!("seed {seed}"));
        let ran = splice(["apply", scaffold.recipe.path().to_str().unwrap(), "--out", &scratch.path("out")]);
        assert_eq!(
            ran.status,
            0,
            "seed {seed}\n{text}{}{}{}{}",
            scaffold.recipe.text(),
            scaffold.hip.text(),
            ran.stdout,
            ran.stderr
        );
        let diff = std::fs::read_to_string(scratch.path("out/spliced.diff")).unwrap();
        moved += usize::from(["+\txor", "+\tadd", "+\tst.shared"].iter().any(|line| diff.contains(line)));
    }
    assert!(moved > 0, "no seed made a reader move below its call");
}
