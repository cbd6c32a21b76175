//! From a file's bytes to words in the host's order, and the header that starts them.

use crate::Diagnostic;
use crate::grammar::{MAGIC, Version};
use crate::reader::rules;
use std::borrow::Cow;

/// The size of the largest module that is read: 1 GiB.
pub const MAX_MODULE_BYTES: usize = 1 << 30;

/// What a file holds, as far as its first bytes tell.
///
/// ```
/// # use spirvkit_core::Content;
/// assert!(matches!(Content::of(&0x0723_0203u32.to_le_bytes()), Content::Binary));
/// assert!(matches!(Content::of(b"OpCapability Shader"), Content::Text));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// A SPIR-V binary, in either byte order.
    Binary,
    /// Text, which may be assembly or a hex stream.
    Text,
    /// A format that is often given by mistake, described as in "this is DXIL".
    Foreign(&'static str),
    /// Nothing, or bytes that are none of the above.
    Unknown,
}

/// The bytes that start each format that is given by mistake, and what to call it.
const FOREIGN: &[(&[u8], &str)] = &[
    (b"DXBC", "a DXIL or DXBC container (give DXC the flag -spirv)"),
    (b"BC\xc0\xde", "LLVM bitcode, as in DXIL and SPIR 1.2"),
    (b"\x7fELF", "an ELF file"),
    (b"MTLB", "a Metal library"),
    (b"\x1f\x8b", "a gzip archive"),
    (b"PK\x03\x04", "a zip archive"),
    (b"\xff\xfe", "UTF-16 text (save it as UTF-8)"),
    (b"\xfe\xff", "UTF-16 text (save it as UTF-8)"),
    (b"version https://git-lfs", "a Git LFS pointer (run `git lfs pull`)"),
];

impl Content {
    /// Looks at the start of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        if bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes()) {
            return Self::Binary;
        }
        if let Some((_, what)) = FOREIGN.iter().find(|(signature, _)| bytes.starts_with(signature)) {
            return Self::Foreign(what);
        }
        const BYTES_EXAMINED: usize = 4096;
        let start = &bytes[..bytes.len().min(BYTES_EXAMINED)];
        // A damaged header still has zero bytes, and text has no control character below the tab.
        if start.is_empty() || start.iter().take(Header::BYTES).any(|&byte| byte < b'\t') {
            return Self::Unknown;
        }
        let mut lines = start[bom_length(start)..].split(|&byte| byte == b'\n');
        // Assembly can hold GLSL too, but only inside a string.
        match lines.find(|line| line.trim_ascii_start().starts_with(b"#version") || line.contains(&b'"')) {
            Some(line) if !line.contains(&b'"') => Self::Foreign("GLSL source (compile it with glslang first)"),
            _ => Self::Text,
        }
    }
}

/// The length of the UTF-8 byte order mark at the start of `text`, or zero.
pub fn bom_length(text: &[u8]) -> usize {
    const BOM: &[u8] = "\u{feff}".as_bytes();
    if text.starts_with(BOM) { BOM.len() } else { 0 }
}

/// The five words that start a module.
///
/// See the [example of `Module`](crate::Module).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Header {
    /// The version of SPIR-V that the module uses.
    pub version: Version,
    /// The registered number of the tool that wrote it, in the upper half, and that tool's version.
    pub generator: u32,
    /// A number above every id.
    pub bound: u32,
    /// Reserved, and normally zero.
    pub schema: u32,
}

impl Header {
    /// Its length in words.
    pub const WORDS: usize = 5;
    const BYTES: usize = Self::WORDS * 4;

    /// Its encoding.
    pub const fn words(&self) -> [u32; Self::WORDS] {
        [MAGIC, self.version.word(), self.generator, self.bound, self.schema]
    }

    /// Reads the header, and leaves `words` in the host's byte order.
    pub(crate) fn read(words: &mut Cow<'_, [u32]>) -> Result<Self, Box<Diagnostic>> {
        check_bytes(bytemuck::cast_slice(words))?;
        if words[0] != MAGIC {
            words.to_mut().iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        let [_magic, version_word, generator, bound, schema] = std::array::from_fn(|index| words[index]);
        let stated = Version::from_word(version_word);
        let Some(version) = stated.filter(|version| (Version::V1_0..=Version::LATEST).contains(version)) else {
            let found = stated.map_or_else(|| format!("{version_word:#010x}"), |version| version.to_string());
            let message = format!("the header gives version {found}, but SPIR-V runs from 1.0 to {}", Version::LATEST);
            return Err(Box::new(Diagnostic::new(&rules::VERSION, None, message)));
        };
        Ok(Self { version, generator, bound, schema })
    }
}

/// Borrows `bytes` as words if they are aligned, and copies them if not.
pub(crate) fn words_of(bytes: &[u8]) -> Result<Cow<'_, [u32]>, Box<Diagnostic>> {
    check_bytes(bytes)?;
    let copy = |_| bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    Ok(bytemuck::try_cast_slice(bytes).map_or_else(copy, Cow::Borrowed))
}

/// Checks that `bytes` start with the magic number, and are as many as a module can have.
fn check_bytes(bytes: &[u8]) -> Result<(), Box<Diagnostic>> {
    let size = bytes.len();
    let (rule, message) = match Content::of(bytes) {
        Content::Binary if size > MAX_MODULE_BYTES => {
            (&rules::SIZE, format!("the module has {size} bytes, and the limit is {MAX_MODULE_BYTES}"))
        }
        Content::Binary if size < Header::BYTES => {
            (&rules::SIZE, format!("the module is truncated: it has {size} bytes, and the header alone needs 20"))
        }
        Content::Binary if !size.is_multiple_of(4) => {
            let cause = "it is truncated, padded, or was written in text mode";
            (&rules::SIZE, format!("the module has {size} bytes, which is not a whole number of words: {cause}"))
        }
        Content::Binary => return Ok(()),
        Content::Foreign(what) => (&rules::MAGIC, format!("this is not SPIR-V but {what}")),
        Content::Text => (&rules::MAGIC, "this is text, not a SPIR-V binary".to_owned()),
        Content::Unknown => match bytes.first_chunk().map(|word| u32::from_le_bytes(*word)) {
            Some(first) => {
                (&rules::MAGIC, format!("the first word is {first:#010x}, not the magic number {MAGIC:#010x}"))
            }
            None if size == 0 => (&rules::SIZE, "the input is empty".to_owned()),
            None => (&rules::SIZE, format!("the input is truncated: {size} bytes are too few for a magic number")),
        },
    };
    Err(Box::new(Diagnostic::new(rule, None, message)))
}
