//! Writes the tables of docs/translation.md from the code. `SPLICE_BLESS=1` updates the page.

use crate::harness::repository;
use splice_arch::Arch;
use splice_ptx::{Form, Module, Op};
use splice_support::Source;
use splice_translate::{Options, obstacles};
use std::collections::{BTreeMap, BTreeSet};

const START: &str = "<!-- generated -->\n";
const END: &str = "<!-- end -->";

/// Statements that are refused: at least one for each thing that we lack, and for each opcode that has such a form.
const STATEMENTS: &[&str] = &[
    "cp.async.bulk.commit_group",
    "st.bulk [d], 8, 0",
    "prefetch.tensormap [d]",
    "fence.proxy.tensormap::generic.release.gpu",
    "fma.rn.oob.f16x2 r, r, r, r",
    "wgmma.fence.sync.aligned",
    "tcgen05.fence::before_thread_sync",
    "barrier.cluster.arrive",
    "red.async.relaxed.cluster.global.add.u32 [d], r",
    "mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {r,r}, {r,r}, {r,r}, {r,r}, r, 0",
    "mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f16.e2m1.e2m1.f16 {r,r}, {r,r,r,r}, {r,r}, {r,r}",
    "ldmatrix.sync.aligned.m16n16.x1.trans.b8 {r,r}, [d]",
    "stmatrix.sync.aligned.m16n8.x1.trans.b8 [d], {r}",
    "multimem.st.u32 [d], r",
    "cvt.rs.f16x2.f32 r, r, r, r",
    "istypep.texref p, d",
    "atom.exch.b128 q, [d], q",
    "tex.3d.v4.f32.f32 {r,r,r,r}, [d, {r,r,r,r}]",
    "tld4.r.a2d.v4.f32.f32 {r,r,r,r}, [d, {r,r,r,r}]",
    "suld.b.1d.b32.trap {r}, [d, {r}]",
    "sust.b.a1d.b32.trap [d, {r,r}], {r}",
    "txq.num_samples.b32 r, [d]",
    "suq.depth.b32 r, [d]",
    "sured.p.add.2d.b32.trap [d, {r,r}], r",
];

/// What is refused for an operand or a declaration: the declaration, if any, and a statement that needs it.
const USES: &[(&str, &str)] = &[
    ("", "tex.2d.v4.f32.f32 {r,r,r,r}, [d, {r,r}], depth"),
    ("", "mov.u32 r, %pm0"),
    (".extern .func cudaLaunchDevice();", "call cudaLaunchDevice"),
    (".global .texref reference;", "tex.2d.v4.f32.f32 {r,r,r,r}, [reference, {r,r}]"),
    (".extern .global .u32 outside;", "ld.global.u32 r, [outside]"),
    (".global .u32 _GLOBAL_OFFSET_TABLE_;", "ld.global.u32 r, [_GLOBAL_OFFSET_TABLE_]"),
    ("", "red.add.u32 [constant], 1"),
    (".func (.param .b8 result[]) f() {}", "call (_), f"),
    (".global .u32 whole; .global .u8 part = 0xff(whole);", "ld.global.u8 r, [part]"),
];

fn feature(declaration: &str, statement: &str) -> String {
    let text = format!(
        ".version 9.0 .target sm_100a .address_size 64 .const .u32 constant; {declaration}
         .entry k() {{ .reg .pred p; .reg .b32 r, depth; .reg .b64 d; .reg .b128 q; {statement}; }}"
    );
    let module = Module::parse(Source::new("sample.ptx", text)).unwrap_or_else(|error| panic!("{error}"));
    let obstacles = obstacles(&module, &Options::new(Arch::default()));
    obstacles.first().unwrap_or_else(|| panic!("`{statement}` is not refused")).feature.to_owned()
}

fn tables() -> String {
    let mut lacks = BTreeMap::<String, BTreeSet<_>>::new();
    for statement in STATEMENTS {
        lacks.entry(feature("", statement)).or_default().extend(statement.split(' ').next());
    }
    for &(declaration, statement) in USES {
        let example = if declaration.is_empty() { statement } else { declaration };
        lacks.entry(feature(declaration, statement)).or_default().insert(example);
    }
    let is_refused = |name: &str| Form::parse(name).is_ok_and(|form| matches!(form.op, Op::Unsupported(_)));
    let in_part = |name: &str| STATEMENTS.iter().any(|statement| statement.split('.').next() == Some(name));
    let list = |chosen: &dyn Fn(&str) -> bool| {
        Form::opcodes().filter(|it| chosen(it)).map(|it| format!("`{it}`")).collect::<Vec<_>>().join(" ")
    };
    let mut text = format!(
        "| Translated | Instructions |\n|---|---|\n| In every form | {} |\n| But for the forms below | {} |\n| Not at all | {} |\n\n",
        list(&|name| !is_refused(name) && !in_part(name)),
        list(&|name| !is_refused(name) && in_part(name)),
        list(&is_refused),
    );
    text += "| Refused | For example |\n|---|---|\n";
    for (feature, examples) in lacks {
        text += &format!("| {feature} | `{}` |\n", Vec::from_iter(examples).join("`, `"));
    }
    text
}

#[test]
fn the_manual_lists_what_is_translated() {
    let path = repository("docs/translation.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once(START).unwrap();
    let current = format!("{before}{START}{}{END}{}", tables(), rest.split_once(END).unwrap().1);
    if std::env::var_os("SPLICE_BLESS").is_some() {
        std::fs::write(path, current).unwrap();
    } else {
        assert_eq!(page, current, "run this test with SPLICE_BLESS=1");
    }
}
