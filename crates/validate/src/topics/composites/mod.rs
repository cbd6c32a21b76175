//! Building, taking apart and copying composites.

mod arrays;
mod construct;
mod likeness;
mod matching;
mod parts;

use crate::prelude::*;
pub(crate) use arrays::plain_arrays;
pub(crate) use likeness::{Likeness, Likenesses};
pub(crate) use matching::{LogicalMatches, MatrixParameter, same_kind};

pub(super) const TOPIC: Topic = Topic {
    rules: &[construct::RULES, parts::RULES, arrays::RULES, likeness::RULES],
    checks: &[
        (&[Op::CompositeConstruct], construct::construct),
        (&[Op::CompositeConstructReplicateEXT], construct::replicate),
        (&[Op::CopyObject], construct::copy),
        (&[Op::CopyLogical], construct::copy_logical),
        (&[Op::Transpose], construct::transpose),
        (&[Op::CompositeExtract], parts::extract),
        (&[Op::CompositeInsert], parts::insert),
        (&[Op::VectorExtractDynamic], parts::extract_dynamic),
        (&[Op::VectorInsertDynamic], parts::insert_dynamic),
        (&[Op::VectorShuffle], parts::shuffle),
        (&[Op::CompositeConstructCoopMatQCOM, Op::CompositeExtractCoopMatQCOM], arrays::matrix_conversion),
        (&[Op::ExtractSubArrayQCOM], arrays::sub_array),
    ],
    ..Topic::EMPTY
};
