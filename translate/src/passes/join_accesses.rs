//! Joins neighbouring loads and stores. The back end does that too, but not to those at a constant base.
//!
//! LLVM compares each access with all the others in its block, up to a call that may not return. So such calls stand
//! in long blocks while it works.

use splice_llvm::{Ty, Unit, Value};

/// The accesses between two such calls.
const STRETCH: usize = 256;

pub(crate) fn join_accesses(unit: &Unit) -> Result<(), String> {
    let boundary = unit.add_function("splice.boundary", Ty::Void, &[]);
    for block in unit.definitions().into_iter().flat_map(Value::blocks) {
        let accesses = block.instructions().into_iter().filter(|it| it.is_plain_access());
        for access in accesses.step_by(STRETCH).skip(1) {
            unit.enter_before(access);
            boundary.call(&[]);
        }
    }
    unit.run("function(load-store-vectorizer)")?;
    boundary.users().into_iter().for_each(Value::erase);
    Ok(())
}
