//! Source for the host, in Rust or C: structs with the bytes of a module's blocks, and constants for its bindings.
//!
//! `layout` works out the fields of each struct once, as the `types` of no particular language, and finds the structs
//! that modules share. `rust` and `c` print them.

mod c;
mod constants;
mod identifiers;
mod layout;
mod rust;
mod types;

use crate::Reflection;
use spirvkit_core::Diagnostics;
use std::fmt;

/// The language of [`host_code`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum HostLanguage {
    /// Rust, with `#[repr(C)]` structs.
    #[default]
    Rust,
    /// A header for C11 and C++11.
    C,
}

/// How to write [`host_code`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HostOptions {
    /// The language.
    pub language: HostLanguage,
    /// Whether Rust structs derive `bytemuck::Pod` and `Zeroable`. The crate that includes them then needs bytemuck,
    /// with its features `derive` and `min_const_generics`.
    pub bytemuck: bool,
    /// What each name in a C header starts with, so that several headers can be included together.
    pub prefix: String,
}

/// Why there is no [`host_code`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HostError {
    /// The position of the module at fault.
    pub module: usize,
    /// The layout that the host cannot express.
    pub diagnostics: Diagnostics,
}

impl fmt::Display for HostError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics.fmt(f)
    }
}

impl std::error::Error for HostError {}

/// Source with a struct for each buffer, push constant block and shader record of some named modules, and for each
/// struct that those hold or point to. Padding is explicit, and every offset and size is asserted at compile time. There
/// are constants for the sets, the bindings and the specialisation ids.
///
/// A struct that several modules declare alike is one type. In Rust, each of several modules gets a `mod`.
///
/// ```
/// use spirvkit_reflect::{HostLanguage, HostOptions, Reflect, host_code};
///
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let mut options = HostOptions::default();
/// options.language = HostLanguage::C;
/// let header = host_code(&[("blur", &module.reflect()?)], &options)?;
/// assert!(header.contains("#define PICTURE_BINDING 0u") && header.contains("float step[2];"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the host cannot express a layout: members overlap, lack offsets or are not plain data.
pub fn host_code(modules: &[(&str, &Reflection<'_>)], options: &HostOptions) -> Result<String, HostError> {
    // bytemuck derives `Pod` for a generic struct only if that is packed.
    let mut layouts = layout::Layouts::new(options.language == HostLanguage::Rust && options.bytemuck);
    for (module, &(name, reflection)) in modules.iter().enumerate() {
        layouts.add_module(name, reflection).map_err(|fault| HostError { module, diagnostics: (*fault).into() })?;
    }
    Ok(match options.language {
        HostLanguage::Rust => rust::source(&layouts, options.bytemuck),
        HostLanguage::C => c::header(&layouts, &options.prefix),
    })
}

impl Reflection<'_> {
    /// The [`host_code`] of this module alone, in Rust.
    ///
    /// # Errors
    ///
    /// If Rust cannot express a layout: members overlap, lack offsets or are not plain data.
    pub fn to_rust(&self) -> Result<String, Diagnostics> {
        host_code(&[("", self)], &HostOptions::default()).map_err(|error| error.diagnostics)
    }
}
