//! How long `splice translate` takes, how that grows with a kernel's length, and what more cores gain.

mod common;

use common::{HEADER, Taken, at_least, at_most, measure, repository, show, splice, wanted};
use splice_arch::Arch;

/// The Swin module in three parts: what precedes the block's kernel, its parameter, and its body.
struct Swin {
    header: String,
    parameter: String,
    body: String,
}

impl Swin {
    fn read() -> Self {
        let text = std::fs::read_to_string(repository("recipes/swin/kernel.ptx")).unwrap();
        let (header, rest) = text.split_once(".visible .entry swin_block(").unwrap();
        let (parameter, rest) = rest.split_once(')').unwrap();
        let body = &rest[rest.find('{').unwrap()..];
        let body = format!("{}}}\n", body.split_once("ret;").unwrap().0);
        Self { header: header.into(), parameter: parameter.into(), body }
    }

    /// Kernels that each run the block so many times. Every copy has its own parameter, so none can be shared.
    fn module(&self, kernels: usize, copies: usize) -> String {
        let each = |text: &str| Vec::from_iter((0..copies).map(|copy| text.replace("_param_0", &format!("_{copy}"))));
        let (parameters, body) = (each(&self.parameter).join(","), each(&self.body).concat());
        let kernel =
            |number| format!(".visible .entry k{number}({parameters})\n.maxntid 128, 1, 1\n{{\n{body}ret;\n}}\n");
        self.header.clone() + &(0..kernels).map(kernel).collect::<String>()
    }
}

/// Steps that a kernel repeats. `#` is a step's number.
const STEPS: [(&str, &str); 5] = [
    ("copies", "ld.global.u32 r, [d+#00]; add.u32 r, r, t; st.global.u32 [d+#80], r;"),
    ("guarded stores", "ld.global.u32 r, [d+#00]; setp.ne.u32 p, r, #; @p st.global.u32 [d+#80], r;"),
    ("shuffles", "shfl.sync.bfly.b32 r, s, 1, 31, -1; mad.lo.u32 s, s, r, t;"),
    ("divergent exits", "ld.global.u32 r, [d+#00]; setp.eq.u32 p, r, #; @p ret; st.global.u32 [d+#80], r;"),
    (
        "divergent loops",
        "ld.global.u32 r, [d+#00]; L#: mad.lo.u32 s, s, r, t; shr.u32 r, r, 1; setp.ne.u32 p, r, 0; @p bra L#;",
    ),
];

fn repeated(step: &str, times: usize) -> String {
    let steps: String = (1..=times).map(|number| step.replace('#', &number.to_string()) + "\n").collect();
    format!(
        "{HEADER}.entry k(.param .u64 out) {{\n\
         .reg .pred p; .reg .b32 r, s, t; .reg .b64 d;\n\
         ld.param.u64 d, [out]; mov.u32 t, %tid.x; mad.wide.u32 d, t, 4, d; ld.global.u32 s, [d];\n\
         {steps}st.global.u32 [d], s;\n}}\n"
    )
}

fn main() {
    if !wanted() {
        return;
    }
    let (swin, folder) = (Swin::read(), tempfile::tempdir().unwrap());
    let translate = |text: &str, arch: Arch, threads: usize| -> Taken {
        let path = folder.path().join("module.ptx");
        std::fs::write(&path, text).unwrap();
        let mut command = splice();
        command.arg("translate").arg(path).args(["--arch", arch.name(), "-o"]).arg(folder.path().join("out.hsaco"));
        measure(command.env("RAYON_NUM_THREADS", threads.to_string()))
    };
    let (block, long) = (swin.module(1, 1), swin.module(1, 4));
    for arch in Arch::ALL {
        let (once, fourfold) = (translate(&block, arch, 1), translate(&long, arch, 1));
        at_most(&format!("translate the Swin block for {arch}"), once.seconds, 5.0, "s");
        let what = format!("a kernel of {} lines for {arch}", long.lines().count());
        at_most(&format!("{what}, over the block"), fourfold.seconds / once.seconds, 6.0, "times");
        at_most(&format!("memory for {what}"), fourfold.megabytes, 2000.0, "MB");
    }
    for (name, step) in STEPS {
        let [usual, tenfold] = [200, 2000].map(|times| translate(&repeated(step, times), Arch::default(), 1));
        show(&format!("2,000 {name} in a kernel"), tenfold.seconds, "s");
        at_most(&format!("2,000 {name} over 200: time"), tenfold.seconds / usual.seconds, 12.0, "times");
        at_most(&format!("2,000 {name} over 200: memory"), tenfold.megabytes / usual.megabytes, 12.0, "times");
    }
    let two = swin.module(2, 1);
    let [serial, parallel] = [1, 2].map(|threads| translate(&two, Arch::default(), threads).seconds);
    show("two Swin blocks in a module, on one thread", serial, "s");
    at_least("the gain from a second thread", serial / parallel, 1.5, "times");
}
