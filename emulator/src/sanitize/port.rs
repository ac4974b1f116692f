//! The sanitizers' view of a wave's requests.

use super::races::{Accessor, Horizon};
use super::shadow::Cell;
use super::twins::{Logged, TwinLds};
use crate::FaultKind;
use crate::access::{Kind, Port, Request, Space};
use crate::fault::Stop;
use crate::wave::lanes_of;
use std::sync::PoisonError;

pub(super) struct Checked<'a> {
    pub accessor: Accessor<'a>,
    /// Whether the instruction reads something that it may be waiting for.
    pub acquires: bool,
    /// The latest time before which any wave of the workgroup has everyone's accesses ordered.
    pub group_acquired: u32,
    pub lds_cells: &'a [Cell],
    pub lds: &'a mut TwinLds,
    /// Where to keep the requests for the twins, and how many are kept; the rest are spare.
    pub log: Option<(&'a mut Vec<Logged>, usize)>,
    pub inner: &'a mut dyn Port,
}

impl Checked<'_> {
    fn check(&self, request: &Request) -> Result<(), Stop> {
        let lds = &self.lds.copies[0];
        let outside = |&lane: &usize| request.addresses[lane] + u64::from(request.size) > lds.size.into();
        if request.space == Space::Lds
            && let Some(lane) = lanes_of(request.distinct_lanes()).find(outside)
        {
            let (what, offset, size) = (request.describe(), request.addresses[lane] as i32, lds.size);
            let message = format!("{what} at offset {offset} lies outside the workgroup's {size} bytes of LDS");
            return Err(Stop::fault(FaultKind::OutsideLds, message).in_lane(lane));
        }
        match request.space {
            _ if self.acquires && request.kind == Kind::Load => Ok(()),
            Space::Lds => self.accessor.check_lds(self.lds_cells, bytemuck::cast_slice(&lds.words), request),
            Space::Global => self.accessor.check_global(request),
            Space::Scratch => Ok(()),
        }
    }
}

impl Port for Checked<'_> {
    fn transfer(&mut self, request: &mut Request) -> Result<(), Stop> {
        let (shadow, global) = (self.accessor.shadow, request.space == Space::Global);
        let _storing = (global && request.kind == Kind::Store)
            .then(|| shadow.storing.lock().unwrap_or_else(PoisonError::into_inner));
        self.check(request)?;
        if request.space == Space::Lds && request.kind != Kind::Load {
            self.lds.write(request, self.log.is_some())?;
        }
        let logged = self.log.as_mut().map(|(log, kept)| {
            log.resize_with(log.len().max(*kept + 1), || Logged {
                request: Request::new(),
                answer: Box::new([[0; 64]; 4]),
            });
            *kept += 1;
            (*log[*kept - 1].request).clone_from(request);
            &mut log[*kept - 1]
        });
        self.inner.transfer(request)?;
        if let Some(logged) = logged.filter(|_| global) {
            *logged.answer = request.data;
        }
        if self.acquires && request.lanes != 0 && request.space != Space::Scratch {
            let now = shadow.tick();
            self.accessor.horizon = Horizon { group: now, all: if global { now } else { self.group_acquired } };
        }
        Ok(())
    }
}
