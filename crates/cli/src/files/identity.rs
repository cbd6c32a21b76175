//! Tells whether two names are one file, and who else depends on a file.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

/// What all the names of one file have in common.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FileId {
    #[cfg(unix)]
    device_and_inode: (u64, u64),
    #[cfg(not(unix))]
    canonical_path: std::path::PathBuf,
}

/// The files that this process has read as inputs.
static INPUTS: Mutex<BTreeSet<FileId>> = Mutex::new(BTreeSet::new());

impl FileId {
    /// That of the file at `path`, if there is one.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        Some(Self::new(path, &fs::metadata(path).ok()?))
    }

    /// That of the file at `path`, which has this `metadata`.
    #[cfg(unix)]
    pub(super) fn new(_path: &Path, metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self { device_and_inode: (metadata.dev(), metadata.ino()) }
    }

    /// That of the file at `path`, which has this `metadata`.
    #[cfg(not(unix))]
    pub(super) fn new(path: &Path, _metadata: &Metadata) -> Self {
        Self { canonical_path: path.canonicalize().unwrap_or_else(|_| path.to_owned()) }
    }

    pub(super) fn mark_as_input(self) {
        INPUTS.lock().unwrap_or_else(PoisonError::into_inner).insert(self);
    }

    pub(super) fn is_input(&self) -> bool {
        INPUTS.lock().unwrap_or_else(PoisonError::into_inner).contains(self)
    }

    /// Whether the program that started this one has the file open, as far as the system lists that.
    pub(super) fn is_open_in_caller(&self) -> bool {
        static OPEN: LazyLock<BTreeSet<FileId>> = LazyLock::new(|| {
            let inherited = "/dev/fd".to_owned();
            #[cfg(target_os = "linux")]
            let folders = [inherited, format!("/proc/{}/fd", std::os::unix::process::parent_id())];
            #[cfg(not(target_os = "linux"))]
            let folders = [inherited];
            let descriptors = folders.iter().flat_map(fs::read_dir).flatten().flatten();
            descriptors.filter_map(|descriptor| FileId::at(&descriptor.path())).collect()
        });
        OPEN.contains(self)
    }
}
