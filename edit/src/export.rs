//! What a d4r or ZLUDA user installs.

use crate::recipe::{Extent, Shape};
use crate::{Builder, Native};
use splice_arch::LaneMap;
use splice_ptx::{Module, Space, Symbol};
use splice_support::{Diagnostic, Error, Outputs, Progress, Result, Source, read_file};
use splice_translate::standalone_bitcode;
use std::path::{Path, PathBuf};

/// The list that d4r checks a folder of kernels against.
const LIST: &str = "d4r-kernels.txt";

const FNV_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x100_0000_01b3;

/// Files to install, not yet written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Export {
    /// The line for `d4r-kernels.txt`, if this is a whole kernel.
    pub listing: Option<String>,
    /// The variables that tell d4r how to launch it.
    pub overrides: Vec<(&'static str, u32)>,
    /// The compiler's, and those on what the kernel will not see of the application.
    pub warnings: Vec<Diagnostic>,
    files: Vec<(String, Vec<u8>)>,
    inputs: Vec<PathBuf>,
}

impl Export {
    /// `NAME.hsaco`: the whole candidate, for `D4R_ZLUDA_NATIVE_DIR`.
    pub fn kernel(builder: &Builder<'_>, progress: &dyn Progress) -> Result<Self> {
        let (spliced, name) = (builder.spliced, builder.spliced.kernel());
        let recipe = spliced.recipe();
        let mut overrides =
            recipe.shape.as_ref().map(|shape| shape_overrides(shape, builder)).transpose()?.unwrap_or_default();
        if let Some(prep) = &recipe.prep {
            overrides.push(("d4r_prep_blocks", prep.blocks));
            // d4r keeps 0 for "no key".
            overrides.extend(prep.key.as_ref().map(|key| ("d4r_prep_key_at", key.value as u32 + 1)));
        }
        let source = &spliced.candidate().source;
        let variables: String = overrides
            .iter()
            .map(|(name, value)| format!("\n.visible .global .align 4 .u32 {name} = {value};"))
            .collect();
        let module = Module::parse(Source::new(source.path(), format!("{}{variables}\n", source.text())))?;

        progress.step("compiling the HIP");
        let native = builder.native(false)?;
        progress.step("translating the candidate");
        let translation = builder.candidate(&module, &native, None)?;
        if translation.kernels.iter().any(|kernel| kernel.block_x_factor != 1) {
            let cause =
                format!("on {} `{name}` needs blocks twice as wide, which d4r cannot be asked for", recipe.arch);
            return Err(Error::in_file(&recipe.path, cause).help("export it for an RDNA target"));
        }
        let mut export = Self::of(vec![(format!("{name}.hsaco"), translation.code_object)], builder, native);
        export.warnings.extend(private_variables(builder).iter().flat_map(Error::diagnostics).cloned());
        Ok(Self { listing: Some(format!("{name} {:016x}", module_hash(&recipe.module)?)), overrides, ..export })
    }

    /// `NAME.ptx` and `NAME.bc`: the spliced text for ZLUDA to translate, and the file for `D4R_ZLUDA_EXTRA_BC`.
    pub fn bitcode(builder: &Builder<'_>, progress: &dyn Progress) -> Result<Self> {
        let (spliced, name) = (builder.spliced, builder.spliced.kernel());
        let recipe = spliced.recipe();
        let tables = [
            recipe.prep.as_ref().map(|prep| &prep.function.name.place),
            recipe.shape.as_ref().map(|shape| &shape.place),
        ];
        if let Some(place) = tables.into_iter().flatten().next() {
            let error =
                Error::new("ZLUDA launches spliced PTX as the application does: with no prep kernel, in the old shape");
            return Err(error.at(place.clone()).help("export the whole kernel instead"));
        }
        if spliced.glue.is_empty() {
            return Err(Error::in_file(&recipe.path, "the recipe calls no native code, so there is no bitcode")
                .help("export the whole kernel, or take spliced.ptx from `splice apply`"));
        }
        // ZLUDA runs each PTX lane on the hardware lane of the same number.
        let mut builder = builder.clone();
        builder.lanes = LaneMap::IDENTITY;
        progress.step("compiling the HIP");
        let native = builder.native(false)?;
        progress.step("linking the bitcode");
        let symbols: Vec<_> = spliced.glue.iter().map(|glue| glue.symbol.as_str()).collect();
        let bitcode = standalone_bitcode(&symbols, &builder.candidate_options(spliced.candidate(), &native, None)?)?;
        let text = spliced.candidate().source.text().as_bytes().to_vec();
        Ok(Self::of(vec![(format!("{name}.ptx"), text), (format!("{name}.bc"), bitcode)], &builder, native))
    }

    fn of(files: Vec<(String, Vec<u8>)>, builder: &Builder<'_>, native: Native) -> Self {
        Self { listing: None, overrides: Vec::new(), files, inputs: builder.inputs(&native), warnings: native.warnings }
    }

    /// Writes the files together, and gives their paths. Other kernels' lines in the folder's list stay.
    pub fn write(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut outputs = Outputs::protecting(&self.inputs);
        outputs.reserve(folder)?;
        let list = self.listing.as_ref().map(|line| listed(&folder.join(LIST), line)).transpose()?;
        let list = list.map(|text| (LIST.to_owned(), text));
        let staged = self.files.iter().chain(&list).map(|(name, bytes)| {
            let path = folder.join(name);
            outputs.add(&path, bytes).map(|()| path)
        });
        let paths = staged.collect::<Result<_>>()?;
        outputs.commit().map(|()| paths)
    }
}

/// A list's text with `line` in place of any older line for its kernel, whose hash was of another code object's module.
fn listed(path: &Path, line: &str) -> Result<Vec<u8>> {
    let old = if path.exists() { Source::read(path)? } else { Source::new(path, "") };
    let others = old.text().lines().filter(|other| other.split_whitespace().next() != line.split(' ').next());
    Ok(others.chain([line]).flat_map(|line| line.bytes().chain([b'\n'])).collect())
}

/// FNV-1a over the bytes that the application will load: the file's own, unless an editor has put a mark before them.
fn module_hash(path: &Path) -> Result<u64> {
    let mut bytes = read_file(path)?;
    if [&b"\xef\xbb\xbf"[..], b"\xff\xfe", b"\xfe\xff"].iter().any(|mark| bytes.starts_with(mark)) {
        bytes = Source::decode(path, bytes).text().into();
    }
    let length = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    Ok(bytes[..length].iter().fold(FNV_BASIS, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME)))
}

/// d4r can replace a block's z, and the grid by one row. It cannot do more, so nothing more is promised.
fn shape_overrides(shape: &Shape, builder: &Builder<'_>) -> Result<Vec<(&'static str, u32)>> {
    let fault = |message: &str| Error::new(message).at(shape.place.clone());
    let mut overrides = Vec::new();
    if let Some([x, y, z]) = shape.block {
        let old = builder.original_blocks();
        if old.is_empty() {
            return Err(fault("the application's own block shape is not known")
                .help("give a launch file, to show that only z changes"));
        }
        if let Some([old_x, old_y, _]) = old.into_iter().find(|old| old[..2] != [x, y]) {
            return Err(fault("d4r can change only a block's z").help(format!("keep x and y at {old_x} and {old_y}")));
        }
        overrides.push(("d4r_block_z", z));
    }
    match shape.grid {
        Some([Extent::Fixed(x), Extent::Fixed(1), Extent::Fixed(1)]) => overrides.push(("d4r_grid_x", x)),
        Some(grid) if grid != [0, 1, 2].map(|axis| Extent::Scaled { axis, times: 1, over: 1 }) => {
            return Err(fault("d4r can replace the grid only by a fixed row of blocks")
                .help("write `grid = [N, 1, 1]`, and loop over the work"));
        }
        _ => {}
    }
    Ok(overrides)
}

/// A code object of its own has variables of its own, which the application's writes never reach.
fn private_variables(builder: &Builder<'_>) -> Vec<Error> {
    let module = builder.spliced.original();
    let variables = module.reachable(builder.spliced.kernel_id()).into_iter().filter_map(|symbol| match symbol {
        Symbol::Variable(id) => Some(&module[id]),
        Symbol::Function(_) => None,
    });
    let unset = variables.filter(|it| matches!(it.space, Space::Global | Space::Const) && it.initializer.is_none());
    unset
        .map(|it| {
            module.error(
                it.span,
                format!("the exported kernel has its own `{}`, which the application cannot set", it.name),
            )
        })
        .collect()
}
