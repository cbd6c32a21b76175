//! The data of a batch: its lanes, their registers, and the regions of memory that they reach.

mod lanes;
mod memory;
mod registers;
mod vector;

pub(crate) use lanes::{Chunk, HALF, MAX_CHUNKS, MAX_LANES, Mask, Ones, Shape, WIDTH, each, for_each_of, lanes_where};
pub(crate) use memory::{
    FIRST_RESOURCE_REGION, MemoryWord, NO_REGION, Region, WORKGROUP_REGION, Words, out_of_memory, read_at, with_words,
    zeros,
};
pub(crate) use registers::{Chunks, Pair, Pattern, Register, RegisterCounts, Registers, Row};
pub(crate) use vector::{Halves, Vectors, alternative, with_simd};
