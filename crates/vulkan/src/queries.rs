//! Queries: of occlusion, of time, and of the sizes of acceleration structures. Each result is one number.

use crate::buffer::Buffer;
use crate::commands::Recorder;
use crate::device::Device;
use crate::failure::{Failure, Result, require};
use crate::ffi::{Given, Room};
use crate::objects::{self, Object};
use crate::sync::ready_if;
use ash::vk::{self, QueryResultFlags as Flags, QueryType};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

pub(crate) struct QueryPool {
    count: u32,
    /// The results that are available.
    results: Mutex<BTreeMap<u32, u64>>,
}

impl Object for QueryPool {}

impl QueryPool {
    fn range(&self, first: u32, count: u32) -> Result<Range<u32>> {
        let end = first.checked_add(count).filter(|&end| end <= self.count);
        require!(end.is_some(), "{count} queries from {first} on are outside a pool of {}", self.count);
        Ok(first..first + count)
    }

    /// Gives one query its result. With multiview it stands for one in each view, and the others are zero.
    pub(crate) fn finish(&self, device: &Device, query: u32, views: u32, result: u64) -> Result {
        let queries = self.range(query, views)?;
        self.results.lock().extend(queries.map(|own| (own, if own == query { result } else { 0 })));
        device.progress.announce();
        Ok(())
    }

    fn are_available(&self, queries: Range<u32>) -> bool {
        self.results.lock().range(queries.clone()).count() == queries.len()
    }

    /// Each number that a program gets for `queries`, as its offset and its bytes.
    fn read(&self, queries: Range<u32>, stride: u64, flags: Flags) -> Vec<(u64, Vec<u8>)> {
        let width = if flags.contains(Flags::TYPE_64) { 8 } else { 4 };
        let (results, mut numbers) = (self.results.lock(), Vec::new());
        for (query, index) in queries.zip(0..) {
            let result = results.get(&query).copied();
            let start = stride.saturating_mul(index);
            let value = result.or(flags.contains(Flags::PARTIAL).then_some(0));
            let availability = flags.contains(Flags::WITH_AVAILABILITY).then_some(u64::from(result.is_some()));
            for (number, offset) in [(value, start), (availability, start.saturating_add(width as u64))] {
                numbers.extend(number.map(|number| (offset, number.to_le_bytes()[..width].to_vec())));
            }
        }
        numbers
    }
}

pub(crate) fn create_query_pool(_: &Device, info: &Given<vk::QueryPoolCreateInfo>) -> Result<vk::QueryPool> {
    match info.query_type {
        QueryType::OCCLUSION
        | QueryType::TIMESTAMP
        | QueryType::ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR
        | QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR => {
            Ok(objects::create(QueryPool { count: info.query_count, results: Mutex::default() }))
        }
        QueryType::PIPELINE_STATISTICS => Err(Failure::lacking("pipelineStatisticsQuery")),
        other => Err(Failure::unsupported(format_args!("queries of the type {other:?}"))),
    }
}

pub(crate) fn reset_query_pool(_: &Device, pool: Arc<QueryPool>, first: u32, count: u32) -> Result {
    let (queries, mut results) = (pool.range(first, count)?, pool.results.lock());
    while let Some((&query, _)) = results.range(queries.clone()).next() {
        results.remove(&query);
    }
    Ok(())
}

pub(crate) fn get_query_pool_results(
    device: &Device,
    pool: Arc<QueryPool>,
    first: u32,
    count: u32,
    data: &mut Room<u8>,
    stride: u64,
    flags: Flags,
) -> Result {
    let queries = pool.range(first, count)?;
    device.progress.wait(u64::MAX, || !flags.contains(Flags::WAIT) || pool.are_available(queries.clone()))?;
    let is_complete = pool.are_available(queries.clone());
    for (offset, bytes) in pool.read(queries, stride, flags) {
        let room = data.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..bytes.len()));
        let room = room.ok_or_else(|| Failure::invalid("the results do not fit in their data"))?;
        room.iter_mut().zip(bytes).for_each(|(place, byte)| _ = place.write(byte));
    }
    ready_if(is_complete)
}

pub(crate) fn cmd_reset_query_pool(recorder: &mut Recorder, pool: Arc<QueryPool>, first: u32, count: u32) -> Result {
    recorder.run(move |device, _| reset_query_pool(device, pool.clone(), first, count))
}

pub(crate) fn cmd_begin_query(
    recorder: &mut Recorder,
    _: Arc<QueryPool>,
    _query: u32,
    _: vk::QueryControlFlags,
) -> Result {
    recorder.run(|_, player| {
        player.samples_passed = 0;
        Ok(())
    })
}

pub(crate) fn cmd_end_query(recorder: &mut Recorder, pool: Arc<QueryPool>, query: u32) -> Result {
    recorder.run(move |device, player| pool.finish(device, query, player.view_count(), player.samples_passed))
}

pub(crate) fn cmd_write_timestamp(recorder: &mut Recorder, pool: Arc<QueryPool>, query: u32) -> Result {
    recorder.run(move |device, player| {
        pool.finish(device, query, player.view_count(), device.epoch.elapsed().as_nanos() as u64)
    })
}

pub(crate) use cmd_write_timestamp as cmd_write_timestamp2;

/// Every earlier query has finished when this runs, so there is nothing to wait for.
#[allow(clippy::too_many_arguments, reason = "they are Vulkan's")]
pub(crate) fn cmd_copy_query_pool_results(
    recorder: &mut Recorder,
    pool: Arc<QueryPool>,
    first: u32,
    count: u32,
    buffer: Arc<Buffer>,
    start: u64,
    stride: u64,
    flags: Flags,
) -> Result {
    let (queries, buffer) = (pool.range(first, count)?, buffer.bound()?.clone());
    recorder.run(move |_, _| {
        let mut numbers = pool.read(queries.clone(), stride, flags).into_iter();
        Ok(numbers.try_for_each(|(offset, bytes)| buffer.write(start.saturating_add(offset), &bytes))?)
    })
}
