//! From a launch file's text to a [`LaunchFile`], with the contents of the files that it names.

use super::{Argument, Block, Buffer, Field, Image, Launch, LaunchFile, Scalar, Value, Variable, limits, syntax};
use crate::files::{padded, read_within};
use crate::{Expectation, Tolerance};
use splice_support::{Error, Result, Source};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use toml::Spanned;

pub(super) fn launch_file(path: &Path) -> Result<LaunchFile> {
    LaunchFile::parse(&text(path)?)
}

fn text(path: &Path) -> Result<Source> {
    if path.extension().is_some_and(|extension| extension == "ptx" || extension == "hsaco") {
        let error = Error::in_file(path, "is a module, not a launch file");
        return Err(error.help("write a launch file that names it with `module = ...`"));
    }
    Ok(Source::decode(path, read_within(path, limits::TEXT_BYTES)?))
}

impl LaunchFile {
    /// Whether a path is meant as a launch file or a replay, as against TOML whose `launch` is only a path.
    pub fn is_at(path: &Path) -> Result<bool> {
        if path.is_dir() {
            return Ok(true);
        }
        let table: toml::Table = text(path)?.parse_toml()?;
        let tables = ["buffers", "images", "expect"].iter().any(|key| table.contains_key(*key));
        Ok(table.get("launch").map_or(tables, |launch| !launch.is_str()))
    }

    /// Reads a launch file's text, and the files that it names, relative to the source's path.
    pub fn parse(source: &Source) -> Result<Self> {
        let written: syntax::File = source.parse_toml()?;
        let mut reader = Reader { source, inputs: vec![source.path().to_owned()], bytes: 0, struct_bytes: 0 };
        let mut file = Self::new(source.path());
        // Each pointer is looked up among them, so too many are refused first.
        file.check_count(written.buffers.len() + written.images.len())?;
        file.module = written.module.map(|module| source.resolve(&module));
        for (name, buffer) in in_file_order(written.buffers) {
            file.buffers.push(reader.buffer(name, buffer)?);
        }
        for (name, image) in in_file_order(written.images) {
            file.images.push(reader.image(name, image)?);
        }
        for (name, value) in written.variables {
            let place = Some(source.place(value.span().start));
            file.variables.push(Variable {
                name,
                value: reader.argument(value, &file, limits::VARIABLE_BYTES)?,
                place,
            });
        }
        for launch in written.launch {
            file.launches.push(reader.launch(launch, &file)?);
        }
        for expectation in written.expect {
            file.expectations.push(reader.expectation(expectation, &file)?);
        }
        file.inputs = reader.inputs;
        file.validate()?;
        Ok(file)
    }
}

fn in_file_order<T>(table: impl IntoIterator<Item = (Spanned<String>, T)>) -> Vec<(Spanned<String>, T)> {
    let mut entries: Vec<_> = table.into_iter().collect();
    entries.sort_by_key(|(name, _)| name.span().start);
    entries
}

struct Reader<'a> {
    source: &'a Source,
    inputs: Vec<PathBuf>,
    /// How much has been read, so that many large files are refused as soon as one large file is.
    bytes: u64,
    struct_bytes: u64,
}

impl Reader<'_> {
    fn content(&mut self, file: Option<&Spanned<String>>, limit: u64) -> Result<Vec<u8>> {
        let Some(file) = file else { return Ok(Vec::new()) };
        let path = self.source.resolve(file.get_ref());
        let content = read_within(&path, limit.min(limits::MEMORY_BYTES - self.bytes))
            .map_err(|error| error.at(self.source.place(file.span().start)))?;
        self.bytes += content.len() as u64;
        self.inputs.push(path);
        Ok(content)
    }

    fn buffer(&mut self, name: Spanned<String>, buffer: syntax::Buffer) -> Result<Buffer> {
        if buffer.file.is_none() && buffer.size.is_none() {
            return Err(self.source.error(name.span(), format!("buffer `{name}` needs a `file`, a `size` or both")));
        }
        let content = self.content(buffer.file.as_ref(), limits::BUFFER_BYTES)?;
        Ok(Buffer {
            place: Some(self.source.place(name.span().start)),
            name: name.into_inner(),
            size: buffer.size.unwrap_or(content.len() as u64),
            content: Arc::new(content),
        })
    }

    fn image(&mut self, name: Spanned<String>, image: syntax::Image) -> Result<Image> {
        let syntax::Image { width, height, format, file, filter, address, normalized } = image;
        let content = Arc::new(self.content(file.as_ref(), limits::BUFFER_BYTES)?);
        if let Some(file) = file.filter(|_| content.is_empty()) {
            return Err(self.source.error(file.span(), format!("the file of image `{name}` is empty")));
        }
        let place = Some(self.source.place(name.span().start));
        Ok(Image { name: name.into_inner(), width, height, format, content, filter, address, normalized, place })
    }

    fn launch(&mut self, launch: syntax::Launch, file: &LaunchFile) -> Result<Launch> {
        let args = launch.args.into_iter().map(|argument| self.argument(argument, file, limits::ARGUMENT_BYTES));
        Ok(Launch {
            args: args.collect::<Result<_>>()?,
            place: Some(self.source.place(launch.kernel.span().start)),
            kernel: launch.kernel.into_inner(),
            grid: self.shape(&launch.grid)?,
            block: self.shape(&launch.block)?,
            shared: launch.shared,
        })
    }

    fn shape(&self, written: &Spanned<Vec<u32>>) -> Result<[u32; 3]> {
        let sizes = written.get_ref();
        if !(1..=3).contains(&sizes.len()) || sizes.contains(&0) {
            return Err(self.source.error(written.span(), "a shape is one to three sizes, each at least 1"));
        }
        Ok(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)))
    }

    fn argument(&mut self, written: Spanned<syntax::Argument>, file: &LaunchFile, limit: u64) -> Result<Argument> {
        let span = written.span();
        let written = written.into_inner();
        if written.at.is_some() {
            return Err(self.source.error(span, "`at` belongs in the `fields` of a struct"));
        }
        if !is_struct(&written) {
            return Ok(Argument::Value(self.value(&written, span, file)?));
        }
        let block = self.block(&written, span, file, limit)?;
        Ok(if written.packed == Some(true) { Argument::Packed(block) } else { Argument::Block(block) })
    }

    fn block(
        &mut self,
        written: &syntax::Argument,
        span: Range<usize>,
        file: &LaunchFile,
        limit: u64,
    ) -> Result<Block> {
        let source = self.source;
        let error = |message: String| source.error(span.clone(), message);
        if written.offset.is_some() || !values(written).is_empty() {
            return Err(error("a struct has its values in `fields`".into()));
        }
        let content = self.content(written.file.as_ref(), limit)?;
        let size = written.size.unwrap_or(content.len() as u64);
        if size == 0 || size > limit {
            return Err(error(format!("a struct needs a `size` from 1 to the limit of {limit} bytes")));
        }
        if size < content.len() as u64 {
            return Err(error(format!("the file has {} bytes, but `size` is {size}", content.len())));
        }
        self.struct_bytes += size;
        if self.struct_bytes > limits::STRUCT_BYTES {
            return Err(error(format!("the structs together are past the limit of {} bytes", limits::STRUCT_BYTES)));
        }
        let bytes = padded(&content, size).map_err(|cause| error(cause.to_string()))?;
        let fields = written.fields.iter().flatten().map(|field| self.field(field, file)).collect::<Result<_>>()?;
        let block = Block { bytes, fields };
        block.check().map_err(error)?;
        Ok(block)
    }

    fn field(&self, written: &Spanned<syntax::Argument>, file: &LaunchFile) -> Result<Field> {
        let (span, written) = (written.span(), written.get_ref());
        if is_struct(written) {
            let error = self.source.error(span, "a field is one value, not a struct");
            return Err(error.help("give the inner struct's fields at their offsets in the outer one"));
        }
        let at =
            written.at.ok_or_else(|| self.source.error(span.clone(), "a field needs `at`, its offset in bytes"))?;
        Ok(Field { at, value: self.value(written, span, file)? })
    }

    fn value(&self, written: &syntax::Argument, span: Range<usize>, file: &LaunchFile) -> Result<Value> {
        let error = |message: String| self.source.error(span.clone(), message);
        let value = match &values(written)[..] {
            [value] => value.clone(),
            [] => return Err(error("no value is given".into()).help("write `{ u32 = 7 }` or `{ ptr = \"name\" }`")),
            [first, second, ..] => {
                return Err(error(format!("`{}` and `{}` are two values in one table", first.key(), second.key())));
            }
        };
        if written.offset.is_some() && written.ptr.is_none() {
            return Err(error("`offset` goes with `ptr`".into()));
        }
        if let Some(number) = written.f32.filter(|&number| number.is_finite() && (number as f32).is_infinite()) {
            return Err(error(format!("{number:e} is too large for f32")));
        }
        file.check_value(&value).map_err(|error| error.at(self.source.place(span.start)))?;
        Ok(value)
    }

    fn expectation(&self, written: Spanned<syntax::Expectation>, file: &LaunchFile) -> Result<Expectation> {
        let span = written.span();
        let written = written.into_inner();
        let (name, known) = match (written.buffer, written.image) {
            (Some(name), None) => (name.clone(), file.known_buffer(name.get_ref()).map(drop)),
            (None, Some(name)) => (name.clone(), file.known_image(name.get_ref()).map(drop)),
            _ => return Err(self.source.error(span, "an expectation names one `buffer` or one `image`")),
        };
        let place = self.source.place(name.span().start);
        known.map_err(|error| error.at(place.clone()))?;
        let tolerance = Tolerance { relative: written.rtol.unwrap_or(0.0), absolute: written.atol.unwrap_or(0.0) };
        if ![tolerance.relative, tolerance.absolute].iter().all(|bound| bound.is_finite() && *bound >= 0.0) {
            return Err(self.source.error(span, "`rtol` and `atol` must be finite and not negative"));
        }
        Ok(Expectation {
            memory: name.into_inner(),
            offset: written.offset,
            file: self.source.resolve(&written.file),
            size: written.size,
            element: written.element,
            tolerance: (tolerance != Tolerance::default()).then_some(tolerance),
            place: Some(place),
        })
    }
}

fn is_struct(written: &syntax::Argument) -> bool {
    written.size.is_some() || written.file.is_some() || written.fields.is_some() || written.packed.is_some()
}

fn values(written: &syntax::Argument) -> Vec<Value> {
    let scalars = [
        written.u8.map(Scalar::U8),
        written.i8.map(Scalar::I8),
        written.u16.map(Scalar::U16),
        written.i16.map(Scalar::I16),
        written.u32.map(Scalar::U32),
        written.i32.map(Scalar::I32),
        written.u64.map(Scalar::U64),
        written.i64.map(Scalar::I64),
        written.f32.map(|number| Scalar::F32(number as f32)),
        written.f64.map(Scalar::F64),
    ];
    let handles = [
        written.ptr.clone().map(|buffer| Value::Pointer { buffer, offset: written.offset.unwrap_or(0) }),
        written.texture.clone().map(Value::Texture),
        written.surface.clone().map(Value::Surface),
    ];
    handles.into_iter().flatten().chain(scalars.into_iter().flatten().map(Value::Scalar)).collect()
}
