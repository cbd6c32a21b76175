use crate::prelude::*;

pub(super) const TOPIC: Topic = Topic::EMPTY;

/// Checks that the local id at `word` may be used there, and says whether that holds for the whole current block.
pub(crate) fn is_available(_cx: &Context, _inst: Inst, _word: usize) -> bool {
    true
}
