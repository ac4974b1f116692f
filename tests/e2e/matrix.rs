//! `mma` and lane permutes at the edges, where the lowering does more than name an instruction.

use crate::harness::{Scratch, splice};
use splice_arch::Arch;

/// Runs one block of two warps, and gives the word that each of `count` stores left in the first thread's place.
/// `%out` points there, and `%n` is a number that the compiler cannot know.
fn words(arch: Arch, body: &str, n: u32, count: usize) -> Vec<u32> {
    let scratch = Scratch::new();
    let kernel = format!(
        ".version 8.7\n.target sm_89\n.address_size 64\n.visible .entry k(.param .u64 out, .param .u32 n) {{
        .reg .b32 %a, %b, %d<4>, %n, %i; .reg .b64 %out; .reg .pred %p;
        ld.param.u64 %out, [out]; ld.param.u32 %n, [n]; mov.u32 %i, %tid.x; mad.wide.u32 %out, %i, {}, %out;
        {body}\nret;\n}}",
        4 * count
    );
    scratch.write("k.ptx", kernel);
    let launch = format!(
        "module = 'k.ptx'\nbuffers.out.size = {}\n[[launch]]\nkernel = 'k'\ngrid = [1, 1, 1]\nblock = [64, 1, 1]\n\
         args = [{{ ptr = 'out' }}, {{ u32 = {n} }}]\n",
        64 * 4 * count
    );
    splice(["run", &scratch.write("k.toml", launch), "--arch", arch.name(), "--out", &scratch.path("out")]).exits(0);
    let bytes = std::fs::read(scratch.path("out/out.bin")).unwrap();
    assert!(bytes.chunks(4 * count).all(|own| own == &bytes[..4 * count]), "the threads differ on {arch}");
    bytes.chunks(4).take(count).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

const ZERO: &str = "mov.b32 %d0, 0; mov.b32 %d1, 0; mov.b32 %d2, 0; mov.b32 %d3, 0;";

fn mma(form: &str) -> String {
    format!("mma.sync.aligned.{form} {{%d0, %d1, %d2, %d3}}, {{%a, %a, %a, %a}}, {{%b, %b}}, {{%d0, %d1, %d2, %d3}};")
}

#[test]
fn a_long_integer_chain_saturates_at_the_limit_and_comes_back_from_it() {
    let step = mma("m16n8k32.row.col.satfinite.s32.s8.s8.s32");
    let body = format!(
        "{ZERO} mov.b32 %a, 0x80808080; mov.b32 %b, 0x80808080;
        UP: {step} sub.u32 %n, %n, 1; setp.ne.u32 %p, %n, 0; @%p bra UP;
        st.global.b32 [%out], %d0; mov.b32 %b, 0x01010101; {step} st.global.b32 [%out+4], %d3;"
    );
    for (arch, steps) in Arch::ALL.into_iter().zip([4096, 4095, 4200]) {
        let top = (i64::from(steps) << 19).min(i32::MAX.into()) as u32;
        assert_eq!(words(arch, &body, steps, 2), [top, top - 32 * 128], "{arch}");
    }
}

#[test]
fn tf32_keeps_all_its_bits_and_its_infinities() {
    let (infinity, odd) = (f32::INFINITY, 2047.0 / 1024.0);
    let cases = [
        (odd, -odd, -8.0 * odd * odd),
        (f32::from_bits(0x3f80_1fff), 3.0, 24.0),
        (infinity, 1.0, infinity),
        (-0.5, infinity, -infinity),
        (-infinity, -infinity, infinity),
        (f32::from_bits(0x7f7f_e000), 0.125, f32::from_bits(0x7f7f_e000)),
        (0.0, 5.0, 0.0),
        (infinity, 0.0, f32::NAN),
        (1.0, f32::NAN, f32::NAN),
    ];
    let step = mma("m16n8k8.row.col.f32.tf32.tf32.f32");
    let body = cases.iter().enumerate().map(|(index, (a, b, _))| {
        let (a, b) = (a.to_bits(), b.to_bits());
        format!("{ZERO} xor.b32 %a, %n, {a}; xor.b32 %b, %n, {b}; {step} st.global.b32 [%out+{}], %d1;\n", 4 * index)
    });
    let body: String = body.collect();
    for arch in Arch::ALL {
        for (word, (a, b, sum)) in words(arch, &body, 0, cases.len()).into_iter().zip(cases) {
            let actual = f32::from_bits(word);
            assert!(actual == sum || actual.is_nan() && sum.is_nan(), "8 x {a} x {b} is {actual} on {arch}");
        }
    }
}

/// Exchanges and constant shuffles are DPP permutes, which LLVM would fold into instructions that cannot take one.
#[test]
fn a_permuted_value_can_feed_64_bit_arithmetic() {
    let steps = [
        ("mad.wide.u32 %w, %a, 48, %w;", 3 * 48 + 3),
        ("mad.lo.u32 %a, %a, %n, %n; cvt.u64.u32 %w, %a;", 12),
        ("shl.b64 %w, %w, %a;", 3 << 3),
        ("cvt.rn.f64.s32 %w, %a;", 3f64.to_bits()),
        ("cvt.f64.f32 %w, %a;", f64::from(f32::from_bits(3)).to_bits()),
    ];
    let body = steps.iter().enumerate().map(|(index, (step, _))| {
        format!(
            "st.volatile.global.b32 [%out+{0}], %n; ld.volatile.global.b32 %a, [%out+{0}]; cvt.u64.u32 %w, %n;
            shfl.sync.bfly.b32 %a, %a, 1, 31, -1; {step} st.global.b64 [%out+{0}], %w;\n",
            8 * index
        )
    });
    let body = format!(".reg .b64 %w; {}", body.collect::<String>());
    let expected: Vec<_> = steps.iter().flat_map(|&(_, wide)| [wide as u32, (wide >> 32) as u32]).collect();
    for arch in Arch::ALL {
        assert_eq!(words(arch, &body, 3, expected.len()), expected, "{arch}");
    }
}

/// LLVM would fold the permute into `prmt`, and leave a hole in the registers of the store.
#[test]
fn a_permuted_value_can_feed_both_arithmetic_and_a_wide_store() {
    let stores = [
        "st.global.v4.b32 [%out], {%b, %a, %d1, %d0};",
        "st.global.b32 [%out], %b; st.global.b32 [%out+4], %a; st.global.b32 [%out+8], %d1;",
    ];
    for (store, arch) in stores.into_iter().flat_map(|store| Arch::ALL.map(|arch| (store, arch))) {
        let body = format!(
            "st.volatile.global.b32 [%out+12], %n; ld.volatile.global.b32 %d0, [%out+12]; add.u32 %b, %d0, 1;
            shfl.sync.bfly.b32 %a, %d0, 1, 31, -1; prmt.b32 %d1, %b, %a, %d0; {store}"
        );
        assert_eq!(words(arch, &body, 0x4d, 4), [0x4e, 0x4d, 0x4e4e_4d00, 0x4d], "{arch}: {store}");
    }
}
