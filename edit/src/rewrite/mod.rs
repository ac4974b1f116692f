//! Writes a recipe's edits into its module's text.

mod additions;
mod cuts;
mod forms;
mod names;

use crate::cut::Plan;
use crate::glue::{self, Glue};
use crate::kernel::Kernel;
use crate::patch::{Origins, Patch};
use crate::signature::{Argument, Signature};
use crate::{Call, Recipe};
use rustc_hash::FxHashMap;
use splice_support::Result;

pub(crate) struct Rewritten {
    pub text: String,
    pub origins: Origins,
    pub glue: Vec<Glue>,
    pub calls: Vec<Call>,
}

struct Editor<'a> {
    recipe: &'a Recipe,
    kernel: &'a Kernel<'a>,
    patch: Patch<'a>,
    glue: Vec<Glue>,
    /// Each index of `glue`.
    declared: FxHashMap<Likeness, usize>,
}

/// Where the recipe names a function, what that takes, and what it gives.
type Likeness = ([usize; 2], Vec<Argument>, Vec<Argument>);

pub(crate) fn rewrite<'a>(recipe: &'a Recipe, kernel: &'a Kernel<'a>, plan: &Plan<'a>) -> Result<Rewritten> {
    let patch = Patch::new(kernel.module.source.text());
    let mut editor = Editor { recipe, kernel, patch, glue: Vec::new(), declared: FxHashMap::default() };
    editor.add_shared_arrays()?;
    editor.add_guards()?;
    let calls = editor.write_cuts(plan)?;
    editor.add_prep_kernel()?;
    editor.change_block();
    if !editor.glue.is_empty() {
        editor.patch.insert(kernel.function().span.start(), editor.glue.iter().map(glue::ptx::declaration).collect());
    }
    let (text, origins) = editor.patch.apply();
    Ok(Rewritten { text, origins, glue: editor.glue, calls })
}

impl Editor<'_> {
    /// The glue for a signature. Calls that are alike share it.
    fn declare(&mut self, signature: &Signature) -> Glue {
        let Signature { name, takes, gives, .. } = signature;
        let likeness = ([name.place.line, name.place.column], takes.clone(), gives.clone());
        let index = *self.declared.entry(likeness).or_insert_with(|| {
            let name = name.value.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            let symbol = format!("{}{}_{name}", self.kernel.prefix, self.glue.len() + 1);
            self.glue.push(Glue { symbol, signature: signature.clone() });
            self.glue.len() - 1
        });
        self.glue[index].clone()
    }
}
