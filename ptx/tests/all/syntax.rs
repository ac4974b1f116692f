//! What is taken, what it means, and what is refused.

use crate::{HEADER, body, fixture, kernel, parse};
use splice_ptx::{Base, Family, Instruction, Module, Op, Operand, RegId, Relocation, Symbol, Type, Variable};
use splice_support::Source;

fn instruction<'a>(module: &'a Module, start: &str) -> &'a Instruction {
    body(module).instructions.iter().find(|it| module.text(it.span).starts_with(start)).unwrap()
}

fn variable<'a>(module: &'a Module, name: &str) -> &'a Variable {
    module.variables.iter().find(|variable| variable.name == name).unwrap()
}

#[test]
fn every_fault_is_blamed_on_its_line() {
    let text = fixture("faults.ptx");
    let marks = text.lines().zip(1..).filter_map(|(line, number)| Some((number, line.split_once("//~ ")?.1)));
    let error = Module::parse(Source::new("faults.ptx", text.as_str())).unwrap_err();
    let lines: Vec<_> = error.diagnostics().iter().map(|fault| fault.place.as_ref().unwrap().line).collect();
    assert_eq!(lines, marks.clone().map(|mark| mark.0).collect::<Vec<_>>(), "{error}");
    for (fault, (_, words)) in error.diagnostics().iter().zip(marks) {
        assert!(fault.message.contains(words) || fault.help.as_ref().is_some_and(|it| it.contains(words)), "{fault}");
    }
}

#[test]
fn forms_are_judged_as_nvidias_assembler_judges_them() {
    const REGISTERS: &str =
        ".reg .pred p; .reg .b8 b; .reg .b16 h; .reg .b32 r; .reg .f32 f; .reg .b64 d; .reg .b128 o;";
    let forms = fixture("forms.txt");
    let judged: Vec<_> = forms.lines().filter(|line| !line.starts_with('#')).map(|line| line.split_at(2)).collect();
    assert!(judged.len() > 500);
    for (mark, form) in judged {
        let parsed = Module::parse(Source::new("form.ptx", kernel(&format!("{REGISTERS}\n{form}"))));
        assert_eq!(parsed.is_ok(), mark == "+ ", "{form} {:?}", parsed.err());
        parsed.iter().for_each(crate::properties::assert_round_trip);
    }
}

#[test]
fn constants_take_the_type_of_their_slot() {
    let cases = [
        ("mov.u32 r, -1", 0xffff_ffff),
        ("mov.u32 r, 1 + 2 * 3 << 1", 14),
        ("mov.u32 r, -7 / 2", -3i32 as u32 as u64),
        ("mov.u32 r, -8 >> 1 == -4 && !0", 1),
        ("mov.u32 r, (.u64) -1 > 0 ? 017 : 2", 15),
        ("mov.u32 r, WARP_SZ % 5 | 0b100", 6),
        ("mov.f32 r, 1.5 * 2.0", 3f32.to_bits().into()),
        ("mov.f32 r, 0f7FA00001", 0x7fa0_0001),
        ("mov.f64 d, 0f3F800000", 1f64.to_bits()),
        ("mov.f64 d, -.5e1", (-5f64).to_bits()),
        ("mov.pred p, 6", 1),
    ];
    for (statement, bits) in cases {
        let module = parse(&kernel(&format!(".reg .pred p; .reg .b32 r; .reg .b64 d; {statement};")));
        assert_eq!(body(&module).instructions[0].sources(), [Operand::Imm(bits)], "{statement}");
    }
}

#[test]
fn initialisers_become_bytes_and_relocations() {
    let module = parse(&fixture("syntax.ptx"));
    let initial = |name| variable(&module, name).initializer.as_ref().unwrap();
    assert_eq!(initial("grid").bytes, [1, 0, 0, 0, 0, 0, 2, 0, 3, 0, 4, 0]);
    assert_eq!(variable(&module, "grid").storage.size(), 12);
    assert_eq!(initial("pair").bytes, [255, 255, 255, 255, 48, 0, 0, 0]);
    assert_eq!(initial("later").bytes, [27, 0, 0, 0]);
    assert_eq!(initial("packed").bytes, [7, 0, 0, 0, 0, 0, 0, 0, 0, 0x12]);
    let [Relocation { offset: 1, size: 8, addend: 2, generic: true, symbol, .. }] = initial("packed").relocations[..]
    else {
        panic!("{:?}", initial("packed"));
    };
    assert_eq!(module.name(symbol), "grid");
    assert!(variable(&module, "dynamic").is_dynamic_shared());
    assert_eq!(module.parameter_layout(module.kernel(None).unwrap()), (vec![0, 8, 16, 40], 48));
}

#[test]
fn a_name_may_start_as_the_warp_size_does() {
    let module = parse(&format!("{HEADER}.global .u32 WARP_SZ_2 = WARP_SZ * 2; .global .u64 at = WARP_SZ_2;"));
    let initial = |name| variable(&module, name).initializer.as_ref().unwrap();
    assert_eq!(initial("WARP_SZ_2").bytes, [64, 0, 0, 0]);
    assert_eq!(module.name(initial("at").relocations[0].symbol), "WARP_SZ_2");
}

#[test]
fn an_alias_is_resolved_inside_a_vector() {
    let module = parse(&format!(
        "{HEADER}.func f() {{}} .func g(); .alias g, f; .entry k() {{ .reg .b64 a, b; mov.v2.u64 {{a, b}}, {{g, f}}; }}"
    ));
    assert_eq!(body(&module).instructions[0].symbols().map(|it| module.name(it)).collect::<Vec<_>>(), ["f", "f"]);
}

#[test]
fn an_inner_scope_hides_only_what_it_declares() {
    let module = parse(&fixture("syntax.ptx"));
    let (body, inner) = (body(&module), instruction(&module, "add.u64 %r1"));
    let outer = instruction(&module, "add.cc");
    let [wide, narrow] = [inner, outer].map(|it| it.writes().next().unwrap());
    assert_eq!((body[wide].ty, body[narrow].ty), (Type::B64, Type::B32));
    assert_eq!(instruction(&module, "setp.ne").reads().next(), outer.reads().nth(1));
    let visible = |at: &Instruction| [wide, narrow].map(|register| body.is_visible(register, at.span.start()));
    assert_eq!((visible(inner), visible(outer)), ([true, false], [false, true]));
    let targets = ["@!plain bra", "@a bra.uni"].map(|start| body.targets(instruction(&module, start))[0]);
    assert_eq!(body.labels_named("again").collect::<Vec<_>>(), targets);
}

#[test]
fn reads_and_writes_cover_guards_carries_and_addresses() {
    let module = parse(&fixture("syntax.ptx"));
    let names = |registers: &mut dyn Iterator<Item = RegId>| {
        registers.map(|it| &*body(&module)[it].name).collect::<Vec<_>>().join(" ")
    };
    let flow =
        |start| (names(&mut instruction(&module, start).writes()), names(&mut instruction(&module, start).reads()));
    let cases = [
        ("add.cc", "%r1 CC.CF", "%r1 %r2"),
        ("addc", "%r2", "%r3 CC.CF"),
        ("setp.lo", "a b", "%r1 b"),
        ("ld.global.nc", "v.x v.y v.z v.w", "%rd2"),
        ("tex.2d", "%f0 %f1 %f2 %f3 a", "%rd2 %f0"),
        ("sust", "", "%rd2 %r1 %h1"),
        ("@b bra", "", "b"),
        ("call (%r1), %rd3, (%r2)", "%r1", "%rd3 %r2"),
        ("cp.async.bulk", "", "%r1 %rd2 %r2 %r3 %r4"),
    ];
    for (start, written, read) in cases {
        assert_eq!(flow(start), (written.to_owned(), read.to_owned()), "{start}");
    }
    assert_eq!(instruction(&module, "cp.async.bulk").op(), Op::Unsupported(Family::Tma));
    assert!(matches!(instruction(&module, "ld.global.u16").address(), Some((Base::Variable(_), 8))));
    let aliased = instruction(&module, "call.uni").call().unwrap().callee;
    assert_eq!(*aliased, Operand::Symbol(Symbol::Function(module.function("same").unwrap()), 0));
}

#[test]
fn a_header_alone_is_a_module() {
    assert!(parse(HEADER).functions.is_empty());
    for (text, words) in
        [("", "expected `.version`"), (".version 8.0", "expected `.target`"), ("/* open", "never closed")]
    {
        assert!(Module::parse(Source::new("f", text)).unwrap_err().to_string().contains(words), "{text}");
    }
}
