//! Whether this process stands in for a tool of SPIRV-Tools.
//!
//! Scripts that call it by an old name get that tool's behaviour, even where spirvkit's own is stricter.

use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) const SPIRV_VAL: &str = "spirv-val";
pub(crate) const SPIRV_AS: &str = "spirv-as";
pub(crate) const SPIRV_DIS: &str = "spirv-dis";
pub(crate) const SPIRV_LINK: &str = "spirv-link";
pub(crate) const SPIRV_OPT: &str = "spirv-opt";

/// The tools that it can stand in for.
pub(crate) const OLD_NAMES: &[&str] = &[SPIRV_VAL, SPIRV_AS, SPIRV_DIS, SPIRV_LINK, SPIRV_OPT];

static IS_OLD_NAME: AtomicBool = AtomicBool::new(false);

/// Records that the process was called by an old name. It must come before the command line is read.
pub(crate) fn use_old_name() {
    IS_OLD_NAME.store(true, Ordering::Relaxed);
}

/// Whether the process was called as `spirv-val`, `spirv-opt` or another tool of SPIRV-Tools.
pub(crate) fn is_old_name() -> bool {
    IS_OLD_NAME.load(Ordering::Relaxed)
}
