//! Facts about a function that the rewrites ask for.

mod convergence;
mod demand;
mod elementwise;
mod flow;
mod lane_values;
mod order;

pub(crate) use convergence::{Convergence, Scope};
pub(crate) use demand::{Demand, Lanes};
pub(crate) use elementwise::is_elementwise;
pub(crate) use flow::Flow;
pub(crate) use lane_values::{LaneValues, MOST_THREADS};
pub(crate) use order::{Order, sort, unmergeable};
