//! Native code as one bitcode file that needs nothing of splice, for ZLUDA to link.

use crate::lower::{self, Lowering};
use crate::survey::{Program, Survey};
use crate::{Options, native, passes, pipeline};
use splice_arch::LaneMap;
use splice_llvm::Unit;
use splice_ptx::Module;
use splice_support::{Error, Result, Source};

pub(crate) fn bitcode(exports: &[&str], options: &Options) -> Result<Vec<u8>> {
    let failed = |cause: String| Error::new(format!("{}: {cause}", native::names(&options.native)));
    let mut unit = Unit::new(options.arch)?;
    native::link(&unit, &options.native)?;
    let is_defined = |name: &&&str| unit.function(name).is_some_and(|it| !it.is_declaration());
    Error::collect(
        exports.iter().filter(|name| !is_defined(name)).map(|name| failed(format!("nothing defines `{name}`"))),
    )?;

    let no_ptx = Module::parse(Source::new("", ".version 8.0\n.target sm_80\n.address_size 64\n"))?;
    let (program, survey) = (Program::new(&no_ptx), Survey::default());
    lower::define_instructions(&Lowering::new(&unit, options.arch, &program, &survey, true)).map_err(failed)?;
    native::hide_all_but(&unit, |symbol| exports.contains(&symbol.name().as_str()));
    pipeline::set_target(&unit, options, false);
    unit.verify().and_then(|()| unit.run("always-inline,globaldce")).map_err(failed)?;
    native::check_defined(&unit, &options.native)?;
    let choices = splice_warp::Options {
        arch: options.arch,
        lanes: Some(LaneMap::IDENTITY),
        numerics: options.numerics,
        rewrites: options.rewrites,
        independent_warps: false,
        block: None,
    };
    splice_warp::lower(&unit, &choices).map_err(failed)?;
    passes::pack_fp8(&unit);
    // This pipeline draws no conclusions about the kernel, which ZLUDA adds later.
    unit.verify().and_then(|()| unit.run("lto-pre-link<O3>")).map_err(failed)?;
    passes::hide_fenced(&unit);

    // The importer brings its own target and module flags, and refuses a second set.
    unit.strip_lines();
    native::forget_target(&unit);
    let without_flags =
        |text: String| text.lines().filter(|line| !line.starts_with("!llvm.")).collect::<Vec<_>>().join("\n");
    unit.rewrite(without_flags).map_err(failed)?;
    Ok(unit.bitcode())
}
