//! Buffers that share memory, descriptors and device addresses.

use crate::module;
use spirvkit_core::specialization::SpecValues;
use spirvkit_device::limits::MAX_ADDRESSES;
use spirvkit_device::{Buffer, Descriptor, DescriptorSet, Device, DeviceError, Dispatch, Memory, Outcome, Pipeline};
use spirvkit_exec::Options;

fn mover(by_address: bool) -> Pipeline {
    let mut options = Options::default();
    options.constants = SpecValues::new().with(0, by_address);
    Pipeline::compute(&module("move.comp"), &options).unwrap()
}

/// Moves `count` words with a pipeline of [`mover`]. The first element of its array of sources stays unbound.
fn move_words(
    pipeline: &Pipeline,
    from: Descriptor,
    to: &Buffer,
    count: u32,
    change: fn(&mut Dispatch<'_>),
) -> Outcome {
    let mut set = DescriptorSet::new().with(1, to);
    set.write(0, 1, from);
    let mut dispatch = Dispatch::new(pipeline, [count, 1, 1]);
    dispatch.resources.sets = vec![(0, &set)];
    change(&mut dispatch);
    Device::new().dispatch(&dispatch).unwrap()
}

fn rules(outcome: &Outcome) -> Vec<&str> {
    outcome.incidents.iter().map(|incident| incident.diagnostic.rule.name).collect()
}

#[test]
fn descriptors_may_overlap_and_then_can_race() {
    let (memory, pipeline) = (Memory::new(32).unwrap(), mover(false));
    let part = |offset, size| Buffer::in_memory(&memory, offset, size).unwrap();
    let (all, moved) =
        (part(0, 32), |from: Buffer, to, count| move_words(&pipeline, (&from).into(), &to, count, |_| {}));
    all.write(0, &[1u32, 2, 3, 4]).unwrap();
    assert!(rules(&moved(part(0, 16), part(16, 16), 4)).is_empty());
    assert!(rules(&moved(part(8, 24), part(8, 12), 3)).is_empty());
    assert_eq!(all.to_vec::<u32>(), [1, 2, 4, 5, 3, 3, 4, 5]);
    assert_eq!(rules(&moved(part(0, 16), part(4, 16), 4)), ["run.data-race"]);
}

#[test]
fn a_descriptor_covers_only_its_range() {
    let (from, to, pipeline) = (Buffer::with_data(&[1u32, 2, 3, 4]).unwrap(), Buffer::new(16).unwrap(), mover(false));
    let moved = |it: &mut Dispatch<'_>| {
        (it.resources.dynamic_offsets, it.first_group) = (vec![((0, 0, 1).into(), 4)], [1, 0, 0])
    };
    let outcome = move_words(&pipeline, Descriptor::Buffer(from.range(4, 8)), &to, 2, moved);
    assert_eq!((rules(&outcome), to.to_vec::<u32>()), (vec!["run.out-of-bounds"], vec![0, 5, 1, 0]));
    let outcome = move_words(&pipeline, Descriptor::Null, &to, 4, |_| {});
    assert_eq!((rules(&outcome), to.to_vec::<u32>()), (vec!["run.out-of-bounds"], vec![1; 4]));
}

#[test]
fn an_address_reaches_its_buffer_while_that_exists() {
    let (device, pipeline) = (Device::new(), mover(true));
    let (from, to) = (Buffer::with_data(&[0u32, 0, 0, 0, 7, 8]).unwrap(), Buffer::new(8).unwrap());
    let addresses = [device.address(&from).unwrap() + 16, device.address(&to).unwrap()];
    assert_eq!(device.address(&to.clone()).unwrap(), addresses[1]);
    assert_eq!(device.buffer_at(addresses[0]).map(|(buffer, offset)| (buffer.size(), offset)), Some((24, 16)));
    let mut dispatch = Dispatch::new(&pipeline, [2, 1, 1]);
    dispatch.resources.push_constants = bytemuck::bytes_of(&addresses);
    assert!(rules(&device.dispatch(&dispatch).unwrap()).is_empty());
    assert_eq!(to.to_vec::<u32>(), [8, 9]);
    drop(from);
    assert_eq!(rules(&device.dispatch(&dispatch).unwrap()), ["run.out-of-bounds"]);
}

#[test]
fn addresses_run_out_until_a_buffer_that_has_one_goes() {
    let (device, memory) = (Device::new(), Memory::new(4).unwrap());
    let mut buffers = Vec::from_iter((0..=MAX_ADDRESSES).map(|_| Buffer::in_memory(&memory, 0, 4).unwrap()));
    let extra = buffers.pop().unwrap();
    let addresses = Vec::from_iter(buffers.iter().map(|buffer| device.address(buffer).unwrap()));
    assert!(matches!(device.address(&extra), Err(DeviceError::OutOfMemory(message)) if message.contains("65536")));
    buffers.swap_remove(7);
    assert_eq!(device.address(&extra).unwrap(), addresses[7]);
}

#[test]
fn threads_share_a_pipeline_and_take_turns_on_memory() {
    let (pipeline, buffers) = (mover(false), [(); 2].map(|()| Buffer::new(64).unwrap()));
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let (pipeline, buffers) = (&pipeline, &buffers);
            scope.spawn(move || {
                for _ in 0..25 {
                    _ = move_words(pipeline, (&buffers[0]).into(), &buffers[0], 16, |_| {});
                    // Copies in both directions lock the two memories, and must not wait for each other.
                    let [from, to] = [buffers[0].range(0, 0), buffers[1].range(0, 0)];
                    let (from, to) = if thread % 2 == 0 { (from, to) } else { (to, from) };
                    Device::new().copy_buffer(&from, &to).unwrap();
                    _ = move_words(pipeline, (&buffers[thread % 2]).into(), &buffers[1 - thread % 2], 0, |_| {});
                }
            });
        }
    });
    assert_eq!(buffers[0].to_vec::<u32>(), [100; 16]);
}

#[test]
fn buffers_are_filled_and_copied_even_onto_themselves() {
    let (device, buffer) = (Device::new(), Buffer::with_data(&[1u8, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]).unwrap());
    device.copy_buffer(&buffer.range(0, 3), &buffer.range(1, 3)).unwrap();
    device.fill_buffer(&buffer.range(4, u64::MAX), 0x0403_0201);
    assert_eq!(buffer.to_vec::<u8>(), [1, 1, 2, 3, 1, 2, 3, 4, 9, 10, 11]);
    let large = Buffer::new(100_004).unwrap();
    device.fill_buffer(&large.whole(), 7);
    assert!(large.to_vec::<u32>().iter().all(|&word| word == 7));

    assert!(matches!(buffer.write(8, &[0u32]), Err(DeviceError::Invalid(_))));
    assert!(matches!(Buffer::in_memory(buffer.memory(), u64::MAX, 2), Err(DeviceError::Invalid(_))));
    assert!(buffer.memory().map().addr().is_multiple_of(256));
}
