//! What a process tells the journal, and the file through which it does so. Each record is a line of JSON.

use crate::{Entry, PlaceKey};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

/// What a program has asked of the driver.
///
/// See the [example of `Follower`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Totals {
    /// The devices that it has created.
    pub devices: u64,
    /// The dispatches that have run.
    pub dispatches: u64,
    /// The draws that have run.
    pub draws: u64,
}

/// One piece of news.
///
/// See the [example of `Follower`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Record {
    /// A place that is new to the process.
    Found(Box<Entry>),
    /// A place has been met this many times more.
    Again(PlaceKey, u64),
    /// What has been done since the last such record.
    Work(Totals),
}

impl Record {
    /// Adds it to the end of a file that any number of processes write.
    ///
    /// # Errors
    ///
    /// If the file does not exist, or cannot be written.
    pub fn append_to(&self, path: &Path) -> io::Result<()> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        let mut file = File::options().read(true).append(true).open(path)?;
        file.lock()?;
        file.write_all(&line)?;
        file.unlock()
    }
}

/// Reads the records of a file that is still growing.
///
/// ```
/// use spirvkit_journal::{Follower, Record, Totals};
///
/// let file = tempfile::NamedTempFile::new()?;
/// let mut follower = Follower::open(file.path())?;
/// assert!(follower.next_record()?.is_none());
/// Record::Work(Totals::default()).append_to(file.path())?;
/// assert!(matches!(follower.next_record()?, Some(Record::Work(_))));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Follower {
    file: BufReader<File>,
    /// As much of the next line as has been written.
    line: Vec<u8>,
}

impl Follower {
    /// Starts at the beginning of the file.
    ///
    /// # Errors
    ///
    /// If it cannot be opened.
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { file: BufReader::new(File::open(path)?), line: Vec::new() })
    }

    /// The next record, if all of it has been written.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or a line is no record. The next call goes on after that line.
    pub fn next_record(&mut self) -> io::Result<Option<Record>> {
        self.file.read_until(b'\n', &mut self.line)?;
        if !self.line.ends_with(b"\n") {
            return Ok(None);
        }
        Ok(Some(serde_json::from_slice(&std::mem::take(&mut self.line))?))
    }
}
