//! Locks the memory that a command uses, and divides it into a slice for each use.
//!
//! Resources may overlap in any way, and a Rust slice may not be written while another covers it. So the claims on each
//! memory are sorted and swept into clusters that overlap. Most clusters are one claim or are only read, and become
//! plain slices. Shaders share the others as atomics, and where the device itself takes part, the readers get a copy.

use crate::error::require;
use crate::memory::{Bytes, Memory};
use crate::{DeviceError, Result};
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use zerocopy::FromBytes;

/// What a command does with some bytes. The claims of shaders cover whole words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Usage {
    /// The device reads them as they were before the command.
    Read,
    /// The device writes them, and nothing else may.
    Write,
    /// A shader reads them, and sees what shaders write there.
    ShaderRead,
    /// A shader reads and writes them.
    ShaderWrite,
}

impl Usage {
    fn writes(self) -> bool {
        matches!(self, Self::Write | Self::ShaderWrite)
    }
}

#[derive(Clone)]
pub(crate) struct Claim<'a> {
    pub memory: &'a Memory,
    pub bytes: Range<usize>,
    pub usage: Usage,
}

/// The bytes of a [`Claim`]. Only that of a shader can be shared.
pub(crate) enum Loan<'a> {
    Plain(Bytes<'a>),
    Shared(&'a [AtomicU32]),
}

impl<'a> Loan<'a> {
    const EMPTY: Self = Self::Plain(Bytes::Read(&[]));

    /// The bytes of a claim that is not a shader's.
    pub(crate) fn plain(self) -> Bytes<'a> {
        if let Self::Plain(bytes) = self { bytes } else { Bytes::Read(&[]) }
    }
}

/// Splits the `sorted` positions of claims on one memory into runs that overlap, each with the bytes that it spans.
fn clusters<'s>(claims: &[Claim<'_>], mut sorted: &'s [usize]) -> impl Iterator<Item = (&'s [usize], Range<usize>)> {
    std::iter::from_fn(move || {
        let mut span = claims[*sorted.first()?].bytes.clone();
        let joins = |&&index: &&usize| {
            let overlaps = claims[index].bytes.start < span.end;
            span.end = if overlaps { span.end.max(claims[index].bytes.end) } else { span.end };
            overlaps
        };
        let count = sorted.iter().take_while(joins).count();
        Some((sorted.split_off(..count)?, span))
    })
}

fn copy_of(bytes: &[u8]) -> Result<Vec<u32>> {
    let mut words = Vec::new();
    let refusal = |_| DeviceError::OutOfMemory(format!("the system has no {} bytes left for a copy", bytes.len()));
    words.try_reserve_exact(bytes.len().div_ceil(4)).map_err(refusal)?;
    words.resize(bytes.len().div_ceil(4), 0);
    bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
    Ok(words)
}

/// Runs `job` with a loan for each of `claims`, in their order.
pub(crate) fn lend<R>(claims: &[Claim<'_>], job: impl FnOnce(Vec<Loan<'_>>) -> Result<R>) -> Result<R> {
    let mut sorted: Vec<usize> = (0..claims.len()).filter(|&index| !claims[index].bytes.is_empty()).collect();
    sorted.sort_unstable_by_key(|&index| (claims[index].memory.identity(), claims[index].bytes.start));
    let by_memory = || sorted.chunk_by(|&a, &b| claims[a].memory.identity() == claims[b].memory.identity());
    let any = |indices: &[usize], test: fn(Usage) -> bool| indices.iter().any(|&index| test(claims[index].usage));
    let mut guards: Vec<_> = by_memory().map(|own| claims[own[0]].memory.lock(any(own, Usage::writes))).collect();

    let (mut copies, mut is_copied) = (Vec::new(), vec![false; claims.len()]);
    for (own, guard) in by_memory().zip(&mut guards) {
        for (cluster, _) in clusters(claims, own).filter(|(cluster, _)| any(cluster, Usage::writes)) {
            let is_exclusive = any(cluster, |usage| usage == Usage::Write);
            for &index in cluster {
                let Claim { bytes, usage, .. } = &claims[index];
                if *usage == Usage::Read || *usage == Usage::ShaderRead && is_exclusive {
                    copies.push((index, copy_of(&guard.bytes().get()[bytes.clone()])?));
                    is_copied[index] = true;
                }
            }
        }
    }

    let mut loans: Vec<_> = claims.iter().map(|_| Loan::EMPTY).collect();
    for (index, words) in &copies {
        loans[*index] = Loan::Plain(Bytes::Read(&bytemuck::cast_slice(words)[..claims[*index].bytes.len()]));
    }
    let mut kept = Vec::new();
    for (own, guard) in by_memory().zip(&mut guards) {
        kept.clear();
        kept.extend(own.iter().filter(|&&index| !is_copied[index]));
        let (mut rest, mut position) = (guard.bytes(), 0);
        for (cluster, span) in clusters(claims, &kept) {
            rest.take(span.start - std::mem::replace(&mut position, span.end));
            lend_cluster(claims, cluster, span.start, rest.take(span.len()), &mut loans)?;
        }
    }
    job(loans)
}

/// Makes the loans of the claims in one `cluster`, whose `bytes` begin at `start` in their memory.
fn lend_cluster<'a>(
    claims: &[Claim<'_>],
    cluster: &[usize],
    start: usize,
    bytes: Bytes<'a>,
    loans: &mut [Loan<'a>],
) -> Result<()> {
    let part = |index: usize| claims[index].bytes.start - start..claims[index].bytes.end - start;
    let is_written = cluster.iter().any(|&index| claims[index].usage.writes());
    let read_only: &[u8] = match (bytes, cluster) {
        (bytes, &[only]) if is_written => {
            loans[only] = Loan::Plain(bytes);
            return Ok(());
        }
        (Bytes::Write(bytes), _) if is_written => {
            let is_shareable = cluster.iter().all(|&index| claims[index].usage != Usage::Write);
            require!(is_shareable, "a target overlaps another, or memory that a shader writes");
            let words: &[AtomicU32] = <[AtomicU32]>::mut_from_bytes(bytes).expect("shaders claim whole words");
            cluster.iter().for_each(|&it| loans[it] = Loan::Shared(&words[part(it).start / 4..part(it).end / 4]));
            return Ok(());
        }
        (Bytes::Write(bytes), _) => bytes,
        (Bytes::Read(bytes), _) => bytes,
    };
    cluster.iter().for_each(|&index| loans[index] = Loan::Plain(Bytes::Read(&read_only[part(index)])));
    Ok(())
}

/// Runs `job` on the bytes of a claim that reads and of one that writes.
pub(crate) fn lend_pair<R>(from: Claim<'_>, to: Claim<'_>, job: impl FnOnce(&[u8], &mut [u8]) -> R) -> Result<R> {
    lend(&[from, to], |mut loans| {
        let (mut to, from) = (loans.swap_remove(1).plain(), loans.swap_remove(0).plain());
        Ok(job(from.get(), to.get_mut()))
    })
}
