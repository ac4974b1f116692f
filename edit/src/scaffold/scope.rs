//! The tiles that a scaffold's code can name so far.

use crate::cut::tiles::{Origin, Tile};
use crate::kernel::Kernel;
use crate::signature::Signature;
use rustc_hash::{FxHashMap, FxHashSet};

/// What makes two tiles the same: their type, and the origins of their operands.
type Identity = (String, Vec<Origin>);

/// Where several expressions hold a value, it keeps the first.
pub(super) struct Scope<'a> {
    kernel: &'a Kernel<'a>,
    parameters: FxHashSet<&'a str>,
    arrays: FxHashMap<Vec<Identity>, String>,
    tiles: FxHashMap<Identity, String>,
    /// The list of the words that hold each value.
    words: FxHashMap<Origin, String>,
}

impl<'a> Scope<'a> {
    pub fn new(kernel: &'a Kernel<'a>, signature: &'a Signature) -> Self {
        let parameters = signature.arguments().map(|(argument, _)| &*argument.name).collect();
        Self {
            kernel,
            parameters,
            arrays: FxHashMap::default(),
            tiles: FxHashMap::default(),
            words: FxHashMap::default(),
        }
    }

    /// A name for a variable, which no parameter has.
    pub fn fresh(&self, mut name: String) -> String {
        while self.parameters.contains(&*name) {
            name.insert_str(0, "own_");
        }
        name
    }

    fn identity(&self, tile: Tile) -> Identity {
        (tile.cpp_type(self.kernel), tile.origins(self.kernel))
    }

    pub fn add_tile(&mut self, expression: &str, tile: Tile) {
        let (ty, origins) = self.identity(tile);
        let count = tile.operand_bytes(self.kernel) as usize / size_of::<u32>();
        let member = if ty.starts_with("Array") { "" } else { ".word" };
        for (operand, origin) in origins.iter().enumerate() {
            let words = (operand * count..(operand + 1) * count).map(|word| format!("{expression}{member}[{word}]"));
            self.words.entry(origin.clone()).or_insert_with(|| words.collect::<Vec<_>>().join(", "));
        }
        self.tiles.entry((ty, origins)).or_insert_with(|| expression.to_owned());
    }

    pub fn add_array(&mut self, name: &str, tiles: &[Tile]) {
        tiles.iter().enumerate().for_each(|(index, &tile)| self.add_tile(&format!("{name}[{index}]"), tile));
        let identities = tiles.iter().map(|&tile| self.identity(tile)).collect();
        self.arrays.entry(identities).or_insert_with(|| name.to_owned());
    }

    /// The name of an array of just these tiles.
    pub fn array(&self, tiles: &[Tile]) -> Option<&String> {
        self.arrays.get(&tiles.iter().map(|&tile| self.identity(tile)).collect::<Vec<_>>())
    }

    /// An expression for a tile, if every word of it is in scope or a constant.
    pub fn tile(&self, tile: Tile) -> Option<String> {
        let identity = self.identity(tile);
        let (ty, origins) = &identity;
        if origins.iter().all(|origin| *origin == Origin::Constant(0)) {
            return Some(format!("{ty}{{}}"));
        }
        if let Some(expression) = self.tiles.get(&identity) {
            return Some(expression.clone());
        }
        let words = |origin: &Origin| match *origin {
            Origin::Constant(bits) if tile.operand_bytes(self.kernel) == 8 => {
                Some(format!("{:#x}, {:#x}", bits as u32, bits >> 32))
            }
            Origin::Constant(bits) => Some(format!("{:#x}", bits as u32)),
            _ => self.words.get(origin).cloned(),
        };
        Some(format!("{ty}{{{{{}}}}}", origins.iter().map(words).collect::<Option<Vec<_>>>()?.join(", ")))
    }
}
