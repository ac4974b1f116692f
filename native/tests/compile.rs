//! Compiling HIP: places of errors, the cache, defines, and files as people save them.

use splice_arch::{Arch, LaneMap};
use splice_native::{Compiled, Define, Options, compile};
use splice_support::{Cache, Diagnostic, Result, Source};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

fn options() -> Options {
    Options::new(Arch::Gfx1201, LaneMap::MATRIX)
}

fn uncached(sources: &[Source], options: &Options) -> Result<Compiled> {
    compile(sources, options, &Cache::new(None))
}

fn place(fault: &Diagnostic) -> (&Path, usize) {
    fault.place.as_ref().map(|place| (place.path.as_path(), place.line)).unwrap()
}

#[test]
fn each_error_names_its_own_file_and_line() {
    let folder = tempfile::tempdir().unwrap();
    let header = folder.path().join("a b#é.h");
    fs::write(&header, "\nint broken = first;\n").unwrap();
    let path = folder.path().join("my \"kernel\".hip");
    let user = Source::new(&path, "#include \"a b#é.h\"\r\n\r\nint x = second;");
    let error = uncached(&[user, Source::new("glue", "int y = third;")], &options()).unwrap_err();
    let places: Vec<_> = error.diagnostics().iter().map(place).collect();
    assert_eq!(places, [(&*header, 2), (&*path, 3), (Path::new("glue"), 1)]);
    assert!(error.to_string().contains("undeclared identifier 'second'\n      3 | int x = second;"), "{error}");
}

#[test]
fn a_missing_header_is_blamed_on_its_include() {
    let error = uncached(&[Source::new("k.hip", "\n#include \"absent.h\"\n")], &options()).unwrap_err();
    assert!(error.to_string().starts_with("k.hip:2:10: 'absent.h' file not found"), "{error}");
}

#[test]
fn misuse_of_the_library_is_blamed_on_the_user_s_line() {
    let text = "#include <splice/splice.h>
        using namespace splice;
        __device__ void outside(Params<16> p) { p.get<u64, 16>(); }
        __device__ void no_form() { mma(TileA<f16, 16, 16>{}, TileB<e4m3, 16>{}, TileD<f16>{}); }
        __device__ void reshape() { relayout<UnitD>(TileD<f32>{}); }";
    let error = uncached(&[Source::new("k.hip", text)], &options()).unwrap_err();
    for (line, cause) in [(3, "outside the parameter block"), (4, "PTX has no mma"), (5, "different shapes")] {
        let mut faults = error.diagnostics().iter().filter(|fault| place(fault) == (Path::new("k.hip"), line));
        assert!(faults.any(|fault| fault.message.contains(cause)), "{error}");
    }
}

#[test]
fn warnings_survive_the_cache() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(Some(folder.path().into()));
    let sources = [Source::new("k.hip", "\n__attribute__((device)) void f(int unused) {}")];
    for _ in 0..2 {
        let warnings = compile(&sources, &options(), &cache).unwrap().warnings;
        assert_eq!(warnings.iter().map(place).collect::<Vec<_>>(), [(Path::new("k.hip"), 2)]);
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn whatever_changes_the_code_misses_the_cache() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let cache = Cache::new(Some(path("cache")));
    let text = "#include \"a $header.h\"
        #if __has_include(\"later.h\")
        #include \"later.h\"
        #endif
        #ifdef SPLICE_TAPS
        __attribute__((device)) void tapped() {}
        #endif
        __attribute__((device)) int values[] = {FIRST, SECOND,
        #embed \"data.bin\"
        };";
    let sources = [Source::new(path("k.hip"), text)];
    let mut seen = Vec::new();
    let mut is_new = |options: &Options| {
        let compiled = compile(&sources, options, &cache).unwrap();
        assert!(compiled.included.contains(&path("a $header.h")), "{:?}", compiled.included);
        let new = !seen.contains(&compiled.bitcode);
        seen.push(compiled.bitcode);
        new
    };
    let mut options = options();
    options.defines = vec![Define::new("SECOND", "1").unwrap()];
    fs::write(path("a $header.h"), "#define FIRST 1").unwrap();
    fs::write(path("data.bin"), [1]).unwrap();
    assert!(is_new(&options) && !is_new(&options));
    for (name, content) in
        [("a $header.h", "#define FIRST 2"), ("data.bin", "x"), ("later.h", "__attribute__((device)) int more;")]
    {
        fs::write(path(name), content).unwrap();
        assert!(is_new(&options), "{name}");
    }
    options.defines = vec![Define::new("SECOND", "2").unwrap()];
    assert!(is_new(&options));
    options.taps = true;
    assert!(is_new(&options));
    options.arch = Arch::Gfx942;
    assert!(is_new(&options));
}

#[test]
fn a_header_that_is_included_indirectly_or_shadows_another_misses_the_cache() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let cache = Cache::new(Some(path("cache")));
    let mut options = options();
    options.include_folders = vec![path("first"), path("second")];
    options.include_folders.iter().for_each(|folder| fs::create_dir(folder).unwrap());
    fs::write(path("outer.h"), "#include \"inner.h\"").unwrap();
    let sources = [Source::new(path("k.hip"), "#include \"outer.h\"")];
    for (number, header) in ["second/inner.h", "second/inner.h", "first/inner.h", "inner.h"].into_iter().enumerate() {
        fs::write(path(header), format!("__attribute__((device)) int version{number};")).unwrap();
        let compiled = compile(&sources, &options, &cache).unwrap();
        assert!(String::from_utf8_lossy(&compiled.bitcode).contains(&format!("version{number}")), "{header}");
        assert_eq!(compiled.included, [path("outer.h"), path(header)]);
    }
}

#[test]
fn headers_are_sought_from_the_first_source_and_nowhere_else() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path().join(OsStr::from_bytes(b"caf\xe9/port"));
    // A file of the system's temporary folder, which the compiler's own folder lies in.
    let stranger = tempfile::NamedTempFile::new().unwrap();
    fs::write(&stranger, "#error a stranger's").unwrap();
    let above = format!("../{}", stranger.path().file_name().unwrap().display());
    fs::create_dir_all(home.join("splice")).unwrap();
    fs::write(home.join("splice/target.h"), "#error not the library's").unwrap();
    let mut text = "#include <splice/tile.h>\n".to_owned();
    for name in ["unit.hip", &above] {
        fs::write(home.join(name), "").unwrap();
        text += &format!("#include \"{name}\"\n");
    }
    text += "#if __has_include(\"Cargo.toml\")\n#error from the current folder\n#endif";
    let sources = [Source::new(home.join("k.hip"), text), Source::new("glue.hip", "")];
    assert_eq!(uncached(&sources, &options()).unwrap().included, [home.join("unit.hip"), home.join(above)]);
}

#[test]
fn a_define_that_looks_like_a_flag_is_only_text() {
    let mut options = options();
    options.defines.push(Define::new("TEXT", "\"1 -fplugin=x.so -o y $(z)\"").unwrap());
    let compiled = uncached(&[Source::new("-k.hip", "static_assert(sizeof(TEXT) == 26);")], &options).unwrap();
    assert!(!compiled.flags.concat().contains("plugin"));
}

#[test]
fn every_header_stands_alone_without_a_warning() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("include/splice")).unwrap() {
        let text = format!("#include <splice/{}>", entry.unwrap().file_name().display());
        let compiled = uncached(&[Source::new("k.hip", text)], &options()).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(compiled.warnings, []);
    }
}
