//! The options of a command that holds a candidate against its control.

use super::{Costing, Tolerances};
use crate::inputs;
use crate::options::Execution;
use splice_device::{Device, DeviceId};
use splice_edit::{Overrides, Recipe};
use splice_oracle::{Devices, Evidence, Options, Selection};
use splice_support::{Progress, Result};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, clap::Args)]
pub struct Trial {
    /// PTX in place of the recipe's module
    #[arg(long, value_name = "FILE")]
    pub module: Option<PathBuf>,
    /// A launch file or a d4r replay folder, in place of the recipe's
    #[arg(long, value_name = "LAUNCH")]
    pub launch: Option<PathBuf>,
    /// The dumps that supply a replay's images [default: those in or beside its folder]
    #[arg(long, value_name = "DIR")]
    pub dumps: Option<PathBuf>,
    /// One of the recipe's [[variant]] tables
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Where to write what is built; with several recipes, DIR/1 and so on [default: splice-out/RECIPE]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Run the candidate without the emulator's sanitizers
    #[arg(long)]
    no_sanitize: bool,
    /// Run the candidate under them, which is the default
    #[arg(long, conflicts_with = "no_sanitize")]
    pub sanitize: bool,
    /// Run the control on another device than the candidate; on `cuda` it is the PTX itself
    #[arg(long, value_name = "DEVICE")]
    pub control_device: Option<DeviceId>,
    #[command(flatten)]
    pub costing: Costing,
    #[command(flatten)]
    tolerances: Tolerances,
    #[command(flatten)]
    pub execution: Execution,
}

/// A trial's devices, opened, and how to run on them.
pub struct Rig {
    pub device: Box<dyn Device>,
    control_device: Option<Box<dyn Device>>,
    pub options: Options,
}

impl Rig {
    pub fn devices(&self) -> Devices<'_> {
        Devices { control: self.control_device.as_deref().unwrap_or(&*self.device), candidate: &*self.device }
    }
}

impl Trial {
    /// CUDA cannot run a recipe's native code, so there `--device cuda` is for the control alone.
    pub fn spare_cuda_the_candidate(&mut self) {
        if self.execution.device.kind.runs_ptx() && self.control_device.is_none() {
            self.control_device = Some(std::mem::take(&mut self.execution.device));
        }
    }

    pub fn open(&self) -> Result<Rig> {
        self.execution.emulator_only("--sanitize", self.sanitize)?;
        let mut options = Options::default();
        options.run = self.execution.run_options();
        options.sanitize = !self.no_sanitize;
        options.rewrites = self.execution.translation.rewrites();
        options.tolerance = self.tolerances.tolerance();
        options.element = self.tolerances.element;
        options.dumps.clone_from(&self.dumps);
        let control_device = self.control_device.map(DeviceId::open).transpose()?;
        Ok(Rig { device: self.execution.open()?, control_device, options })
    }

    /// A page shows the stages too, so it takes the oracle's taps.
    pub fn apply(&self, recipe: &Recipe, rig: &Rig, progress: &dyn Progress) -> Result<Evidence> {
        if self.costing.html.is_none() || recipe.launch.is_none() {
            return splice_oracle::apply(recipe, rig.devices(), &rig.options, progress);
        }
        let mut selection = Selection::default();
        selection.advisory = true;
        splice_oracle::oracle(recipe, &selection, rig.devices(), &rig.options, progress)
    }

    pub fn recipe(&self, path: &Path, device: &dyn Device) -> Result<Recipe> {
        let mut overrides = Overrides::default();
        overrides.module.clone_from(&self.module);
        overrides.launch.clone_from(&self.launch);
        overrides.variant.clone_from(&self.variant);
        overrides.arch = self.execution.target(device)?.arch;
        let mut recipe = Recipe::load(path, &overrides).map_err(|error| inputs::unless_launch(path, error))?;
        recipe.numerics = self.execution.translation.numerics().unwrap_or(recipe.numerics);
        Ok(recipe)
    }

    /// The output folder for one of the command's inputs.
    pub fn folder(&self, inputs: &[PathBuf], index: usize) -> PathBuf {
        let number = (index + 1).to_string();
        let stem = inputs[index].file_stem().unwrap_or_default();
        let namesakes = inputs.iter().filter(|input| input.file_stem() == Some(stem)).count();
        match &self.out {
            Some(out) if inputs.len() == 1 => out.clone(),
            Some(out) => out.join(number),
            None if namesakes > 1 => Path::new("splice-out").join(stem).join(number),
            None => Path::new("splice-out").join(stem),
        }
    }

    /// The first option given that means something only where there is a candidate.
    pub fn recipe_option(&self) -> Option<&'static str> {
        let options = [
            ("`--launch`", self.launch.is_some()),
            ("`--variant`", self.variant.is_some()),
            ("`--control-device`", self.control_device.is_some()),
            ("`--require-faster`", self.costing.require_faster),
            ("`--type`", self.tolerances.element.is_some()),
            ("a tolerance", !self.tolerances.tolerance().is_exact()),
        ];
        options.into_iter().find_map(|(option, given)| given.then_some(option))
    }
}
