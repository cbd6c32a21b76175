use crate::prelude::*;

pub(super) const TOPIC: Topic = Topic::EMPTY;
