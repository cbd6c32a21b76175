//! The optimiser of SPIRV-Tools, through the C interface of its shared library.

use crate::reference::{Handle, UNIVERSAL_1_6};
use anyhow::{Context, Result, ensure};
use libloading::Library;
use std::ffi::{CString, c_char, c_int};
use std::path::Path;
use std::ptr::null_mut;

/// One list of passes. The library forgets its passes after a run, so each run registers them, as its users must.
pub struct ReferenceOptimizer {
    flag: CString,
    options: Handle,
    create: unsafe extern "C" fn(c_int) -> Handle,
    register: unsafe extern "C" fn(Handle, *const c_char) -> bool,
    run: unsafe extern "C" fn(Handle, *const u32, usize, *mut Handle, Handle) -> c_int,
    destroy: unsafe extern "C" fn(Handle),
    destroy_binary: unsafe extern "C" fn(Handle),
    _library: Library,
}

// SAFETY, for every block below: the signatures are those of libspirv.h, the library outlives the pointers into it,
// and each buffer is passed with its own length.
impl ReferenceOptimizer {
    /// The optimiser under `prefix`, with the passes that `flag` stands for.
    pub fn load(prefix: &Path, flag: &str) -> Result<Self> {
        let path = prefix.join("lib").join(libloading::library_filename("SPIRV-Tools-opt"));
        unsafe {
            let library = Library::new(&path).with_context(|| format!("cannot load {}", path.display()))?;
            let create_options: unsafe extern "C" fn() -> Handle = *library.get("spvOptimizerOptionsCreate")?;
            let options = create_options();
            ensure!(!options.is_null(), "{} gives no options", path.display());
            Ok(Self {
                flag: CString::new(flag)?,
                options,
                create: *library.get("spvOptimizerCreate")?,
                register: *library.get("spvOptimizerRegisterPassFromFlag")?,
                run: *library.get("spvOptimizerRun")?,
                destroy: *library.get("spvOptimizerDestroy")?,
                destroy_binary: *library.get("spvBinaryDestroy")?,
                _library: library,
            })
        }
    }

    /// Validates and optimises `words`.
    pub fn optimize(&self, words: &[u32]) -> bool {
        let mut binary = null_mut();
        unsafe {
            let optimizer = (self.create)(UNIVERSAL_1_6);
            let has_passes = (self.register)(optimizer, self.flag.as_ptr());
            let status = (self.run)(optimizer, words.as_ptr(), words.len(), &mut binary, self.options);
            (self.destroy_binary)(binary);
            (self.destroy)(optimizer);
            has_passes && status == 0
        }
    }
}
