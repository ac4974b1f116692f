//! Branches and loops inside the lowering of one instruction.

use crate::{Unit, Value};

impl<'u> Value<'u> {
    /// Runs `body` where this is true.
    pub fn when(self, body: impl FnOnce()) {
        self.choose(
            || {
                body();
                []
            },
            || [],
        );
    }

    /// Runs one of two pieces of code, and gives the results of the one that ran.
    pub fn choose<const N: usize>(self, yes: impl FnOnce() -> [Self; N], no: impl FnOnce() -> [Self; N]) -> [Self; N] {
        let unit = self.unit;
        let [first, second, join] = [(); 3].map(|()| unit.new_block());
        self.branch(first, second);
        unit.enter(first);
        let (yes, after_yes) = (yes(), unit.current_block());
        unit.jump(join);
        unit.enter(second);
        let (no, after_no) = (no(), unit.current_block());
        unit.jump(join);
        unit.enter(join);
        std::array::from_fn(|i| {
            let phi = unit.phi(yes[i].ty());
            phi.add_incoming(yes[i], after_yes);
            phi.add_incoming(no[i], after_no);
            phi
        })
    }
}

impl Unit {
    /// Runs `body` once, and again for as long as it says so. It takes the state and gives the next one.
    pub fn repeat<'u, const N: usize>(
        &'u self,
        start: [Value<'u>; N],
        body: impl FnOnce([Value<'u>; N]) -> ([Value<'u>; N], Value<'u>),
    ) -> [Value<'u>; N] {
        let (before, head, after) = (self.current_block(), self.new_block(), self.new_block());
        self.jump(head);
        self.enter(head);
        let state = start.map(|value| self.phi(value.ty()));
        let (next, again) = body(state);
        for i in 0..N {
            state[i].add_incoming(start[i], before);
            state[i].add_incoming(next[i], self.current_block());
        }
        again.branch(head, after);
        self.enter(after);
        next
    }

    /// Stops the kernel with a fault. What is built next is never reached.
    pub fn trap(&self) {
        self.intrinsic("llvm.trap", &[], &[]);
        self.unreachable();
        self.enter(self.new_block());
    }
}
