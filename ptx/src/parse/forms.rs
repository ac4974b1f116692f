//! Decodes each dotted name once. A library's modules use much the same names, so a thread keeps them between modules.

use crate::Form;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::sync::Arc;

/// More than a compiler uses. Past it, the next module starts afresh.
const MOST_KEPT: usize = 4096;

type ByName = FxHashMap<Box<str>, Arc<Form>>;

thread_local!(static KEPT: Cell<ByName> = Cell::default());

/// The forms that this thread has met, which go back to it when this is dropped.
pub struct Forms(ByName);

impl Forms {
    pub fn of_this_thread() -> Self {
        Self(KEPT.take())
    }

    #[inline]
    pub fn get(&mut self, name: &str) -> Result<Arc<Form>, String> {
        if let Some(form) = self.0.get(name) {
            return Ok(form.clone());
        }
        let form = Arc::new(Form::parse(name)?);
        self.0.insert(name.into(), form.clone());
        Ok(form)
    }
}

impl Drop for Forms {
    fn drop(&mut self) {
        if self.0.len() <= MOST_KEPT {
            KEPT.set(std::mem::take(&mut self.0));
        }
    }
}
