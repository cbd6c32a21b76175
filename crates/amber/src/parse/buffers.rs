//! `BUFFER`, `IMAGE` and `STRUCT`.

use super::{Parser, bad_file};
use crate::layout::{Field, Kind, Layout, Number, Scalar};
use crate::problem::{Problem, Result, Span, quoted, suggestion};
use crate::script::{Buffer, Contents};
use crate::tokens::{Token, Tokens};
use crate::{files, pictures, rules};
use std::rc::Rc;

/// The most scalars in a struct, with those of the structs in it.
const MAX_FIELDS: usize = 4096;
/// The most warnings for one script.
const MAX_WARNINGS: usize = 10;
const INITIALISERS: [&str; 4] = ["DATA", "FILL", "SERIES_FROM", "FILE"];

impl Buffer {
    pub(super) fn new(name: &str, span: Span, layout: Rc<Layout>) -> Self {
        let contents = Contents::Bytes(Vec::new());
        Self {
            name: name.to_owned(),
            span,
            layout,
            elements: 0,
            size: None,
            levels: 1,
            samples: 1,
            contents,
            is_target: false,
        }
    }

    pub(super) fn set_size(&mut self, size: [u32; 3]) {
        (self.size, self.elements) = (Some(size), size.into_iter().map(u64::from).fold(1, u64::saturating_mul));
    }

    /// The memory that it takes, where further levels or stencil are counted as large as the first level.
    pub(super) fn bytes(&self) -> u64 {
        let has_more = self.levels > 1 || self.layout.format.is_some_and(|format| format.stencil().is_some());
        [self.layout.stride, self.samples.into(), 1 + u64::from(has_more)]
            .into_iter()
            .fold(self.elements, u64::saturating_mul)
    }
}

/// Takes a number for a `scalar`.
fn take_value(tokens: &mut Tokens<'_>, scalar: Scalar) -> Result<(Number, Span)> {
    let (number, span) =
        tokens.accept_number().ok_or_else(|| tokens.expected(&format!("a value of the type {scalar}")))?;
    if scalar.kind != Kind::Float && number.as_float().fract() != 0.0 {
        return Err(Problem::syntax(span, format!("expected an integer, since the type here is {scalar}")));
    }
    Ok((number, span))
}

impl Parser<'_> {
    /// Takes a number for a `scalar`, and warns if it does not fit.
    pub(super) fn value(&mut self, scalar: Scalar) -> Result<Number> {
        let (number, span) = take_value(&mut self.tokens, scalar)?;
        if !scalar.holds(number) && self.warnings.len() < MAX_WARNINGS {
            let message = format!("as a {scalar}, this is {}", scalar.show(scalar.rounded(number)));
            self.warnings.push(*Problem::new(&rules::TRUNCATED, span, message));
        }
        Ok(number)
    }

    /// Takes the name of a type, and gives its std430 and its std140 layout.
    pub(super) fn data_type(&mut self) -> Result<[Rc<Layout>; 2]> {
        let name = self.tokens.word("a type or a format")?;
        let built_in = || Some([Rc::new(Layout::named(name.text, false)?), Rc::new(Layout::named(name.text, true)?)]);
        self.structs.known.get(name.text).cloned().or_else(built_in).ok_or_else(|| {
            let help = suggestion(name.text, self.structs.known.keys().cloned().chain(Layout::names()));
            let help = help.unwrap_or_else(|| "types are like `uint32`, `vec4<float>` and `R8G8B8A8_UNORM`".to_owned());
            Problem::syntax(name.span.clone(), format!("{} is no type or format", quoted(name.text)))
                .with_help(Some(help))
        })
    }

    pub(super) fn structure(&mut self, keyword: &Token<'_>) -> Result<()> {
        let (name, mut members) = (self.tokens.word("a name for the struct")?, Vec::new());
        let stride = self.tokens.accept("STRIDE").then(|| self.tokens.integer::<u32>("the stride")).transpose()?;
        let (span, mut fields) = (self.tokens.span_from(&keyword.span), 0);
        self.tokens.end_of_statement()?;
        while !self.tokens.ends_block(keyword)? {
            let (layouts, mut offset) = (self.data_type()?, None);
            self.tokens.word("a name for the member")?;
            while self.tokens.peek().is_some() {
                let word = self.tokens.keyword(&["OFFSET", "ARRAY_STRIDE", "MATRIX_STRIDE"])?;
                if word.text != "OFFSET" {
                    return Err(Problem::unsupported(word.span, format_args!("`{}` on a member", word.text)));
                }
                offset = Some(self.tokens.integer::<u32>("the offset")?.into());
            }
            fields += layouts[0].fields.len();
            if fields > MAX_FIELDS || layouts[1].stride > self.options.max_bytes.min(u32::MAX.into()) {
                let message = format!("a struct has at most {MAX_FIELDS} scalars, and must fit the limit on memory");
                return Err(Problem::new(&rules::LIMIT, span, message));
            }
            members.push((layouts, offset));
        }
        if members.is_empty() {
            return Err(Problem::syntax(span, "a struct needs a member".to_owned()));
        }
        self.add_parts(&span, fields)?;
        let layout = |rules: usize| {
            let members: Vec<_> = members.iter().map(|(layouts, offset)| (&*layouts[rules], *offset)).collect();
            Layout::of_struct(&members, stride.map(u64::from), rules == 1).map(Rc::new)
        };
        let std430 = layout(0).map_err(|message| Problem::syntax(span, message))?;
        // Offsets and strides that do not suit std140 stand as they are.
        self.structs.declare(&name, [std430.clone(), layout(1).unwrap_or(std430)])
    }

    pub(super) fn buffer(&mut self, keyword: &Token<'_>) -> Result<()> {
        let name = self.tokens.word("a name for the buffer")?;
        let has_data = self.tokens.keyword(&["DATA_TYPE", "FORMAT"])?.text == "DATA_TYPE";
        let [std430, std140] = self.data_type()?;
        let is_std140 = !self.tokens.accept("STD430") && self.tokens.accept("STD140");
        let mut buffer = Buffer::new(name.text, name.span.clone(), if is_std140 { std140 } else { std430 });
        if has_data {
            let word = self.tokens.keyword(&["DATA", "SIZE", "WIDTH", "FILE"])?;
            match word.text {
                "SIZE" => buffer.elements = self.tokens.integer("the number of elements")?,
                "WIDTH" => {
                    let width = self.tokens.count("the width")?;
                    self.tokens.keyword(&["HEIGHT"])?;
                    buffer.set_size([width, self.tokens.count("the height")?, 1]);
                }
                _ => self.initialiser(&word, &mut buffer)?,
            }
            if matches!(word.text, "SIZE" | "WIDTH") && self.tokens.peek().is_some() {
                let word = self.tokens.keyword(&INITIALISERS)?;
                self.initialiser(&word, &mut buffer)?;
            }
        }
        while !has_data && self.tokens.peek().is_some() {
            let word = self.tokens.keyword(&["MIP_LEVELS", "SAMPLES", "FILE"])?;
            self.image_part(&word, &mut buffer)?;
        }
        self.add_buffer(keyword, &name, buffer)
    }

    pub(super) fn image(&mut self, keyword: &Token<'_>) -> Result<()> {
        const PARTS: [&str; 10] =
            ["FORMAT", "DATA_TYPE", "DIM_1D", "DIM_2D", "DIM_3D", "WIDTH", "HEIGHT", "DEPTH", "MIP_LEVELS", "SAMPLES"];
        let name = self.tokens.word("a name for the image")?;
        let (mut layout, mut size, mut axes) = (None, [None; 3], 1);
        let mut buffer =
            Buffer::new(name.text, name.span.clone(), Rc::new(Layout::of_format(super::pipelines::DEFAULT_FORMAT)));
        while self.tokens.peek().is_some_and(|word| !INITIALISERS.contains(&word.text)) {
            let word = self.tokens.keyword(&[&PARTS[..], &INITIALISERS].concat())?;
            match word.text {
                "FORMAT" | "DATA_TYPE" => layout = self.data_type()?.into_iter().next(),
                "DIM_1D" => axes = 1,
                "DIM_2D" => axes = 2,
                "DIM_3D" => axes = 3,
                "WIDTH" => size[0] = Some(self.tokens.count("the width")?),
                "HEIGHT" => size[1] = Some(self.tokens.count("the height")?),
                "DEPTH" => size[2] = Some(self.tokens.count("the depth")?),
                _ => self.image_part(&word, &mut buffer)?,
            }
        }
        buffer.layout = layout.ok_or_else(|| self.tokens.expected("`FORMAT` or `DATA_TYPE`"))?;
        if let Some(axis) = size[..axes].iter().position(Option::is_none) {
            return Err(self.tokens.expected(["`WIDTH`", "`HEIGHT`", "`DEPTH`"][axis]));
        }
        buffer.set_size(size.map(|extent| extent.unwrap_or(1)));
        if let Some(word) = self.tokens.take() {
            self.initialiser(&word, &mut buffer)?;
        }
        self.add_buffer(keyword, &name, buffer)
    }

    fn image_part(&mut self, word: &Token<'_>, buffer: &mut Buffer) -> Result<()> {
        match word.text {
            "MIP_LEVELS" => buffer.levels = self.tokens.count("the number of levels")?,
            "SAMPLES" => buffer.samples = self.tokens.count("the number of samples")?,
            _ => self.initialiser(word, buffer)?,
        }
        Ok(())
    }

    fn add_buffer(&mut self, keyword: &Token<'_>, name: &Token<'_>, buffer: Buffer) -> Result<()> {
        self.reserve(&self.tokens.span_from(&keyword.span), buffer.bytes())?;
        self.buffers.declare(name, self.script.buffers.len())?;
        self.script.buffers.push(buffer);
        Ok(())
    }

    /// Takes what follows one of [`INITIALISERS`].
    fn initialiser(&mut self, word: &Token<'_>, buffer: &mut Buffer) -> Result<()> {
        let (layout, scalar) = (buffer.layout.clone(), buffer.layout.fields[0].scalar);
        let bytes = match word.text {
            "FILL" => {
                buffer.contents = Contents::Series { first: self.value(scalar)?, step: Number::Integer(0) };
                return Ok(());
            }
            "SERIES_FROM" => {
                let first = self.value(scalar)?;
                self.tokens.keyword(&["INC_BY"])?;
                buffer.contents = Contents::Series { first, step: self.value(scalar)? };
                return Ok(());
            }
            "DATA" => self.pack(&word.span, &layout, |parser, scalar| {
                if parser.tokens.ends_block(word)? { Ok(None) } else { parser.value(scalar).map(Some) }
            })?,
            _ => self.file_contents(buffer)?,
        };
        let elements = bytes.len() as u64 / layout.stride;
        if buffer.size.is_some() && elements != buffer.elements {
            let message = format!("the image has {} texels, and its data has {elements}", buffer.elements);
            return Err(Problem::syntax(word.span.clone(), message));
        }
        (buffer.elements, buffer.contents) = (elements, Contents::Bytes(bytes));
        Ok(())
    }

    /// The bytes of the elements whose scalars have the values that `next_value` gives, until it has no more.
    fn pack(
        &mut self,
        span: &Span,
        layout: &Layout,
        mut next_value: impl FnMut(&mut Self, Scalar) -> Result<Option<Number>>,
    ) -> Result<Vec<u8>> {
        // The padding may be far larger than the values, so it is added only once the size is known to fit.
        let (mut scalars, mut count, fields) = (Vec::new(), 0, layout.fields.len());
        for &Field { scalar, .. } in layout.fields.iter().cycle() {
            let Some(value) = next_value(self, scalar)? else { break };
            scalars.extend(&scalar.bits_of(value).to_le_bytes()[..scalar.bytes]);
            count += 1;
        }
        if count % fields != 0 {
            let message = format!("there are {count} values, but each element of the type takes {fields}");
            return Err(Problem::syntax(span.clone(), message));
        }
        // The buffer accounts for these bytes when it is complete.
        let size = ((count / fields) as u64).saturating_mul(layout.stride);
        self.require_room(span, size)?;
        let (mut bytes, mut rest) = (vec![0; size as usize], &scalars[..]);
        for Field { offset, scalar } in layout.all_fields().take(count) {
            bytes[offset as usize..][..scalar.bytes].copy_from_slice(&rest[..scalar.bytes]);
            rest = &rest[scalar.bytes..];
        }
        Ok(bytes)
    }

    fn file_contents(&mut self, buffer: &mut Buffer) -> Result<Vec<u8>> {
        let kind = ["TEXT", "BINARY", "PNG"].into_iter().find(|kind| self.tokens.accept(kind));
        let name = self.tokens.word("the name of a file")?;
        let bytes = self.read_file(&name)?;
        match kind {
            Some("BINARY") => Ok(bytes),
            Some("TEXT") => {
                let text = files::plain_text(&bytes);
                let (mut tokens, mut number) = (Tokens::new(&text), 0);
                self.pack(&name.span, &buffer.layout, |_, scalar| {
                    if !tokens.skip_lines() || tokens.accept("END") {
                        return Ok(None);
                    }
                    number += 1;
                    let word = tokens.peek().map_or("", |token| token.text);
                    let misfit = |_| bad_file(&name, &format_args!("value {number}, {}, is no {scalar}", quoted(word)));
                    take_value(&mut tokens, scalar).map(|(value, _)| Some(value)).map_err(misfit)
                })
            }
            _ => {
                let picture = pictures::decode(&bytes, self.room()).map_err(|error| bad_file(&name, &error))?;
                if buffer.layout.stride != 4 || buffer.layout.fields.len() != 4 {
                    return Err(bad_file(&name, &"a PNG needs a format of four channels with eight bits"));
                }
                buffer.set_size([picture.size[0], picture.size[1], 1]);
                Ok(picture.pixels.into_flattened())
            }
        }
    }
}
