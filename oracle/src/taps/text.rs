//! Inserts tap code into a module's text. In the fragments of PTX here, `%_` starts a register of our own.

use super::{Kernel, Site};
use splice_ptx::{Module, Type};
use splice_support::{Result, Source};

/// The start of the function that native code's `tap` calls for each register, up to where its arguments are in
/// `%_phase`, `%_tile`, `%_register` and `%_word`.
pub(crate) const NATIVE_TAP: &str = "
    .visible .func __splice_tap(.param .b32 phase, .param .b32 tile, .param .b32 register, .param .b32 word) {
    .reg .b32 %_phase, %_tile, %_register, %_word;
    ld.param.b32 %_phase, [phase];
    ld.param.b32 %_tile, [tile];
    ld.param.b32 %_register, [register];
    ld.param.b32 %_word, [word];";

/// Declares `%_thread`, the thread's number in its block, and `%_block`, the block's number in its grid.
pub(crate) const THREAD_IN_BLOCK: &str = "
    .reg .b32 %_thread, %_block, %_index, %_size;
    mov.u32 %_thread, %tid.z;
    mov.u32 %_size, %ntid.y; mov.u32 %_index, %tid.y; mad.lo.u32 %_thread, %_thread, %_size, %_index;
    mov.u32 %_size, %ntid.x; mov.u32 %_index, %tid.x; mad.lo.u32 %_thread, %_thread, %_size, %_index;
    mov.u32 %_block, %ctaid.z;
    mov.u32 %_size, %nctaid.y; mov.u32 %_index, %ctaid.y; mad.lo.u32 %_block, %_block, %_size, %_index;
    mov.u32 %_size, %nctaid.x; mov.u32 %_index, %ctaid.x; mad.lo.u32 %_block, %_block, %_size, %_index;";

/// A name that `taken` does not hold.
pub(crate) fn fresh(name: &str, taken: impl Fn(&str) -> bool) -> String {
    let mut name = name.to_owned();
    while taken(&name) {
        name.push('_');
    }
    name
}

/// Stores `words` from `offset` bytes past `address`, which is aligned to `width` of them.
pub(crate) fn stores(guard: &str, address: &str, offset: usize, words: &[String], width: usize) -> String {
    let wide = if width > 1 { words.len() / width * width } else { 0 };
    let groups = words[..wide].chunks(width).chain(words[wide..].chunks(1));
    let mut offset = offset;
    let store = |group: &[String]| {
        let at = format!("[{address}+{offset}]");
        offset += 4 * group.len();
        match group {
            [word] => format!("{guard} st.global.b32 {at}, {word};"),
            _ => format!("{guard} st.global.v{}.b32 {at}, {{{}}};", group.len(), group.join(", ")),
        }
    };
    groups.map(store).collect()
}

/// Collects the text to add to one kernel.
pub(crate) struct Tapper<'a> {
    kernel: &'a Kernel<'a>,
    /// Of those at one offset, the earlier comes first.
    insertions: Vec<(usize, String)>,
    words: usize,
    /// What `%_` becomes: the start of no name in the module.
    prefix: String,
}

impl<'a> Tapper<'a> {
    pub fn new(kernel: &'a Kernel<'a>) -> Self {
        let prefix = fresh("%tap_", |prefix| kernel.module.source.text().contains(prefix));
        Self { kernel, insertions: Vec::new(), words: 0, prefix }
    }

    fn insert(&mut self, offset: usize, fragment: &str) {
        self.insertions.push((offset, fragment.replace("%_", &self.prefix)));
    }

    /// Adds declarations before the kernel.
    pub fn declare(&mut self, text: &str) {
        self.insert(self.kernel.module[self.kernel.id].span.start(), text);
    }

    /// Adds code before the kernel's first statement.
    pub fn start(&mut self, text: &str) {
        self.insert(self.kernel.body.span().start() + 1, text);
    }

    /// Copies a site's registers where each is computed, and adds `store`'s code for the words after the last.
    /// Only `mov` then stands between the `mma` of a phase, so they are paired as they are with no tap.
    pub fn tap(&mut self, site: &Site, store: impl FnOnce(&[String]) -> String) {
        let first = self.words;
        for point in &site.points {
            for &register in &point.registers {
                let register = &self.kernel.body[register];
                // The module's own names may start with `%_` too, so this is no fragment.
                let (name, [low, high]) = (&register.name, [0, 1].map(|word| self.word(self.words + word)));
                let copy = match (register.ty, register.ty.bytes()) {
                    (Type::Pred, _) => format!("selp.b32 {low}, 1, 0, {name};"),
                    (_, 1) => format!("cvt.u32.u8 {low}, {name};"),
                    (_, 2) => format!("mov.b32 {low}, {{{name}, {name}}};"),
                    (_, 4) => format!("mov.b32 {low}, {name};"),
                    _ => format!("mov.b64 {{{low}, {high}}}, {name};"),
                };
                self.insertions.push((self.kernel.offset(point), copy));
                self.words += register.ty.bytes().div_ceil(4) as usize;
            }
        }
        let words: Vec<_> = (first..self.words).map(|word| self.word(word)).collect();
        if let Some(end) = site.points.iter().map(|point| self.kernel.offset(point)).max() {
            self.insert(end, &store(&words));
        }
    }

    /// The register that holds the copy of a word.
    fn word(&self, number: usize) -> String {
        format!("{}w{number}", self.prefix)
    }

    /// The module with all that was added.
    pub fn finish(mut self) -> Result<Module> {
        let source = &self.kernel.module.source;
        let declaration = format!(".reg .b32 {}w<{}>;", self.prefix, self.words.max(1));
        self.insertions.insert(0, (self.kernel.body.span().start() + 1, declaration));
        self.insertions.sort_by_key(|(offset, _)| *offset);
        let (mut text, mut copied) = (String::new(), 0);
        for (offset, insertion) in &self.insertions {
            text.push_str(&source.text()[copied..*offset]);
            copied = *offset;
            for line in insertion.lines() {
                text.extend([" ", line.trim(), " "]);
            }
        }
        text.push_str(&source.text()[copied..]);
        Module::parse(Source::new(source.path(), text))
    }
}
