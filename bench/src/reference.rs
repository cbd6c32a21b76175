//! SPIRV-Tools, through the C interface of its shared library.

use anyhow::{Context, Result};
use libloading::Library;
use std::ffi::{c_int, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

pub(crate) type Handle = *mut c_void;

pub(crate) const UNIVERSAL_1_6: c_int = 24;
const VULKAN_1_4: c_int = 26;
const INDENT_AND_FRIENDLY_NAMES: u32 = 1 << 3 | 1 << 6;

#[repr(C)]
struct Binary(*const u32, usize);

pub struct Reference {
    context: Handle,
    vulkan_context: Handle,
    /// Validator options without and with friendly names.
    options: [Handle; 2],
    parse: unsafe extern "C" fn(Handle, Handle, *const u32, usize, *const c_void, *const c_void, *mut Handle) -> c_int,
    validate: unsafe extern "C" fn(Handle, Handle, *const Binary, *mut Handle) -> c_int,
    to_text: unsafe extern "C" fn(Handle, *const u32, usize, u32, *mut Handle, *mut Handle) -> c_int,
    to_binary: unsafe extern "C" fn(Handle, *const u8, usize, *mut Handle, *mut Handle) -> c_int,
    destroy_text: unsafe extern "C" fn(Handle),
    destroy_binary: unsafe extern "C" fn(Handle),
    _library: Library,
}

// SAFETY, for every block below: the signatures are those of libspirv.h, the library outlives the pointers into it,
// and each buffer is passed with its own length.
impl Reference {
    pub fn load(prefix: &Path) -> Result<Self> {
        let path = prefix.join("lib").join(libloading::library_filename("SPIRV-Tools-shared"));
        unsafe {
            let library = Library::new(&path).with_context(|| format!("cannot load {}", path.display()))?;
            let create_context: unsafe extern "C" fn(c_int) -> Handle = *library.get("spvContextCreate")?;
            let create_options: unsafe extern "C" fn() -> Handle = *library.get("spvValidatorOptionsCreate")?;
            let set_names: unsafe extern "C" fn(Handle, bool) = *library.get("spvValidatorOptionsSetFriendlyNames")?;
            let options = [create_options(), create_options()];
            set_names(options[0], false);
            Ok(Self {
                context: create_context(UNIVERSAL_1_6),
                vulkan_context: create_context(VULKAN_1_4),
                options,
                parse: *library.get("spvBinaryParse")?,
                validate: *library.get("spvValidateWithOptions")?,
                to_text: *library.get("spvBinaryToText")?,
                to_binary: *library.get("spvTextToBinary")?,
                destroy_text: *library.get("spvTextDestroy")?,
                destroy_binary: *library.get("spvBinaryDestroy")?,
                _library: library,
            })
        }
    }

    pub fn parse(&self, words: &[u32]) -> bool {
        unsafe { (self.parse)(self.context, null_mut(), words.as_ptr(), words.len(), null(), null(), null_mut()) == 0 }
    }

    pub fn validate(&self, words: &[u32], friendly_names: bool) -> bool {
        let options = self.options[usize::from(friendly_names)];
        unsafe { (self.validate)(self.context, options, &Binary(words.as_ptr(), words.len()), null_mut()) == 0 }
    }

    pub fn validate_for_vulkan(&self, words: &[u32]) -> bool {
        let [_, with_names] = self.options;
        unsafe {
            (self.validate)(self.vulkan_context, with_names, &Binary(words.as_ptr(), words.len()), null_mut()) == 0
        }
    }

    pub fn disassemble(&self, words: &[u32]) -> bool {
        let mut text = null_mut();
        unsafe {
            let status = (self.to_text)(
                self.context,
                words.as_ptr(),
                words.len(),
                INDENT_AND_FRIENDLY_NAMES,
                &mut text,
                null_mut(),
            );
            (self.destroy_text)(text);
            status == 0
        }
    }

    pub fn assemble(&self, text: &[u8]) -> bool {
        let mut binary = null_mut();
        unsafe {
            let status = (self.to_binary)(self.context, text.as_ptr(), text.len(), &mut binary, null_mut());
            (self.destroy_binary)(binary);
            status == 0
        }
    }
}
