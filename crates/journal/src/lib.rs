//! What the Vulkan driver and `spirvkit vulkan` share: the driver's settings, and the journal of what it finds.
//!
//! A program may start many processes, redirect their streams, or crash. So under the command the driver prints
//! nothing: it [appends](Record::append_to) records to a file, which the command [follows](Follower) and gathers in a
//! [`Journal`]. Without the command, each process keeps a journal of its own.
//!
//! ```
//! use spirvkit_core::Diagnostic;
//! use spirvkit_journal::{Entry, Journal, Record, rules};
//!
//! let entry = Entry::new(Diagnostic::new(&rules::INVALID_CALL, None, "no pipeline is bound".into()), None);
//! let mut journal = Journal::default();
//! assert!(journal.add(Record::Found(Box::new(entry.clone()))).is_some());
//! assert!(journal.add(Record::Found(Box::new(entry))).is_none());
//! assert!(journal.has_errors() && journal.summary().contains("2 times"));
//! ```

mod entry;
mod journal;
mod manifest;
mod record;
pub mod rules;
mod settings;

pub use entry::{Entry, PlaceKey, Shader};
pub use journal::Journal;
pub use manifest::{library_name, manifest};
pub use record::{Follower, Record, Totals};
pub use settings::{ReportFormat, Selector, Settings};
