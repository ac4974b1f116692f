//! Checks a recipe's text and turns it into a [`Recipe`].

mod cuts;
mod tables;
mod values;

use super::syntax::{self, DefineValue, Text, Written};
use super::{Overrides, Recipe};
use splice_device::LaunchFile;
use splice_native::Define;
use splice_support::{Error, Result, Source, grouped};
use splice_translate::Numerics;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use values::{Sought, all};

/// Far above any real recipe.
const MAX_BYTES: u64 = 256 << 10;

struct Reader<'a> {
    source: &'a Source,
    /// The chosen variant's `shift`.
    shift: i32,
}

pub(super) fn recipe(source: &Source, overrides: &Overrides) -> Result<Recipe> {
    if source.text().len() as u64 > MAX_BYTES {
        return Err(Error::in_file(source.path(), format!("a recipe may hold {} bytes at most", grouped(MAX_BYTES))));
    }
    let file: syntax::File = source.parse_toml()?;
    let variant = Reader { source, shift: 0 }.variant(&file.variant, overrides.variant.as_deref())?;
    Reader { source, shift: variant.map_or(0, |variant| variant.shift) }.recipe(&file, variant, overrides)
}

impl Reader<'_> {
    fn recipe(&self, file: &syntax::File, variant: Option<&syntax::Variant>, overrides: &Overrides) -> Result<Recipe> {
        let [module, kernel, launch] = variant
            .map_or([None; 3], |variant| [&variant.module, &variant.kernel, &variant.launch].map(Option::as_ref));
        // A pin describes one kernel of one module, so a variant with its own does not inherit it.
        let inherited = file.pin.as_ref().filter(|_| module.is_none() && kernel.is_none());
        let pin = variant.and_then(|variant| variant.pin.as_ref()).or(inherited);
        let launch = self.chosen_path(&overrides.launch, launch.or(file.launch.as_ref()), Sought::Either)?;
        let module = match self.chosen_path(&overrides.module, module.or(file.module.as_ref()), Sought::File)? {
            Some(module) => module,
            None => self.module_of(launch.as_deref())?,
        };
        let own_arch = file.arch.as_ref().map(|arch| self.check(arch, |text| text.parse())).transpose()?;
        let arch = overrides.arch.or(own_arch.map(|arch| arch.value)).unwrap_or_default();
        let mut cuts = all(&file.replace, |replace| self.replace(replace))?;
        cuts.extend(all(&file.drop, |drop| self.drop(drop))?);
        Ok(Recipe {
            path: self.source.path().to_owned(),
            module,
            launch,
            arch,
            numerics: match file.numerics {
                syntax::Numerics::Exact => Numerics::Exact,
                syntax::Numerics::Fast => Numerics::Fast,
            },
            taps: all(&file.tap, |tap| self.tap(tap))?,
            kernel: kernel.or(file.kernel.as_ref()).map(|kernel| self.placed(kernel)),
            include: all(&file.include, |folder| Ok(self.path(folder, Sought::Folder)?.value))?,
            defines: self
                .defines(file.defines.iter().chain(variant.into_iter().flat_map(|variant| &variant.defines)))?,
            cuts,
            forms: all(&file.call, |call| self.form(call))?,
            guards: all(&file.guard, |guard| self.outer_function(&guard.source, &guard.function, &guard.takes))?,
            shared: all(&file.shared, |shared| self.shared(shared, arch))?,
            prep: file.prep.as_ref().map(|prep| self.prep(prep)).transpose()?,
            shape: file.shape.as_ref().map(|shape| self.shape(shape)).transpose()?,
            pin: pin.map(|pin| self.pin(pin)).transpose()?.unwrap_or_default(),
        })
    }

    /// The command line's path, or else the recipe's.
    fn chosen_path(&self, given: &Option<PathBuf>, written: Option<&Text>, sought: Sought) -> Result<Option<PathBuf>> {
        match given {
            Some(path) => Ok(Some(path.clone())),
            None => written.map(|text| Ok(self.path(text, sought)?.value)).transpose(),
        }
    }

    fn module_of(&self, launch: Option<&Path>) -> Result<PathBuf> {
        launch.map(LaunchFile::read).transpose()?.and_then(|launch| launch.module).ok_or_else(|| {
            Error::in_file(self.source.path(), "the recipe names no module")
                .help("add `module = \"FILE.ptx\"`, or pass --module")
        })
    }

    fn variant<'v>(&self, all: &'v [syntax::Variant], chosen: Option<&str>) -> Result<Option<&'v syntax::Variant>> {
        let mut by_name = BTreeMap::new();
        for variant in all {
            let name = variant.name.0.get_ref().as_str();
            if by_name.insert(name, variant).is_some() {
                return Err(self.placed(&variant.name).error(format!("two variants are named `{name}`")));
            }
        }
        let missing = |name| Error::in_file(self.source.path(), format_args!("there is no variant `{name}`"));
        chosen
            .map(|name| by_name.get(name).copied().ok_or_else(|| missing(name).suggest(name, by_name.keys())))
            .transpose()
    }

    /// A later define replaces an earlier one of the same name.
    fn defines<'d>(&self, all: impl Iterator<Item = (&'d Text, &'d Written<DefineValue>)>) -> Result<Vec<Define>> {
        let mut by_name = BTreeMap::new();
        for (name, value) in all {
            let text = match value.0.get_ref() {
                DefineValue::Flag(flag) => u8::from(*flag).to_string(),
                DefineValue::Integer(number) => number.to_string(),
                DefineValue::Real(number) => format!("{number:?}"),
                DefineValue::Text(text) => text.clone(),
            };
            by_name.insert(name.0.get_ref(), self.check(name, |name| Define::new(name, &text))?.value);
        }
        Ok(by_name.into_values().collect())
    }
}
