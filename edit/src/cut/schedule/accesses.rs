//! What a native function does to memory, as the code that it stands for did it.

use crate::cut::effects::Traffic;
use crate::kernel::Kernel;
use splice_ptx::InstId;

pub(super) struct Accesses {
    /// In order.
    all: Vec<(InstId, Traffic)>,
    /// The same by their traffic, of which there are few kinds.
    kinds: Vec<(Traffic, Vec<InstId>)>,
}

impl Accesses {
    /// Those among some instructions, which are in order.
    pub fn among(instructions: &[InstId], kernel: &Kernel<'_>) -> Self {
        let traffic = instructions.iter().map(|&id| (id, Traffic::of(kernel, id)));
        let all: Vec<_> = traffic.filter(|(_, traffic)| !traffic.is_none()).collect();
        let mut kinds: Vec<(Traffic, Vec<InstId>)> = Vec::new();
        for &(id, traffic) in &all {
            match kinds.iter_mut().find(|(kind, _)| *kind == traffic) {
                Some((_, ids)) => ids.push(id),
                None => kinds.push((traffic, vec![id])),
            }
        }
        Self { all, kinds }
    }

    pub fn all(&self) -> impl Iterator<Item = (InstId, Traffic)> {
        self.all.iter().copied()
    }

    pub fn traffic(&self) -> Traffic {
        self.kinds.iter().fold(Traffic::default(), |all, &(kind, _)| all.union(kind))
    }

    /// The nearest access before an instruction that conflicts with its traffic.
    pub fn before(&self, id: InstId, traffic: Traffic) -> Option<InstId> {
        self.conflicting(traffic).filter_map(|ids| ids[..ids.partition_point(|&it| it < id)].last()).max().copied()
    }

    /// The nearest such access after it. A load that other readers keep is an access too, but not its own neighbour.
    pub fn after(&self, id: InstId, traffic: Traffic) -> Option<InstId> {
        self.conflicting(traffic).filter_map(|ids| ids.get(ids.partition_point(|&it| it <= id))).min().copied()
    }

    fn conflicting(&self, traffic: Traffic) -> impl Iterator<Item = &[InstId]> {
        self.kinds.iter().filter(move |(kind, _)| kind.conflicts(traffic)).map(|(_, ids)| &ids[..])
    }
}
