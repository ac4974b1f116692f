//! Turns the control's launches into the candidate's.

use crate::Spliced;
use crate::recipe::{Extent, Prep, Shape};
use splice_device::{Argument, Launch, LaunchFile, Value, limits};
use splice_support::{Error, Result};

pub(crate) fn adapt(spliced: &Spliced, file: &LaunchFile) -> Result<LaunchFile> {
    let recipe = spliced.recipe();
    let (offsets, _) = spliced.original().parameter_layout(spliced.kernel_id());
    let mut adapted = file.clone();
    let mut prepared_for = None;
    for mut launch in std::mem::take(&mut adapted.launches) {
        if launch.kernel == spliced.kernel() {
            if let Some((prep, name)) = recipe.prep.as_ref().zip(spliced.prep_kernel()) {
                let key = prep.key.as_ref().and_then(|key| value_at(&launch.args, &offsets, key.value));
                let key = key.map_or_else(|| launch.args.clone(), |value| vec![value.into()]);
                if prepared_for.replace(key.clone()) != Some(key) {
                    adapted.launches.push(Launch::new(name, [prep.blocks, 1, 1], Prep::BLOCK, launch.args.clone()));
                }
            }
            if let Some(shape) = &recipe.shape {
                launch.block = shape.block.unwrap_or(launch.block);
                launch.grid = grid(shape, launch.grid)?;
            }
        }
        adapted.launches.push(launch);
    }
    Ok(adapted)
}

/// The pointer or number that starts at an offset of the parameter block.
fn value_at(arguments: &[Argument], offsets: &[u64], wanted: u64) -> Option<Value> {
    let mut values = arguments.iter().zip(offsets).flat_map(|(argument, &offset)| {
        argument.values().into_iter().map(move |(at, value)| (offset + at as u64, value))
    });
    values.find(|(at, value)| *at == wanted && value.size() == size_of::<u64>()).map(|(_, value)| value.clone())
}

fn grid(shape: &Shape, old: [u32; 3]) -> Result<[u32; 3]> {
    let mut new = old;
    for (axis, &extent) in shape.grid.iter().flatten().enumerate() {
        let size = match extent {
            Extent::Fixed(size) => size.into(),
            Extent::Scaled { axis, times, over } => (u64::from(old[axis]) * u64::from(times)).div_ceil(over.into()),
        };
        let most = limits::GRID[axis];
        new[axis] = u32::try_from(size).ok().filter(|&size| size <= most).ok_or_else(|| {
            Error::new(format!("the new grid has {size} blocks in {}", Extent::AXES[axis]))
                .at(shape.place.clone())
                .help(format!("it may have {most} at most"))
        })?;
    }
    Ok(new)
}
