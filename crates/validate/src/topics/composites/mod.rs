//! Building, taking apart and copying composites.

mod matching;

use crate::prelude::*;
pub(crate) use matching::{LogicalMatches, MatrixParameter, same_kind};

pub(super) const TOPIC: Topic = Topic::EMPTY;
