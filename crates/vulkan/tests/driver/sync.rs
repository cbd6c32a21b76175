//! The queue and the host, on one thread and on several.

use crate::gpu::{Buffer, Gpu, shader};
use crate::without_reports;
use ash::vk;
use std::sync::Mutex;

fn timeline(gpu: &Gpu) -> vk::Semaphore {
    let mut ty = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE).initial_value(1);
    unsafe { gpu.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut ty), None) }.unwrap()
}

fn copy(gpu: &Gpu, commands: vk::CommandBuffer, from: Buffer, to: Buffer) {
    unsafe { gpu.cmd_copy_buffer(commands, from.handle, to.handle, &[vk::BufferCopy::default().size(4)]) };
}

#[test]
fn work_waits_for_a_timeline_that_another_thread_signals() {
    without_reports(|gpu| unsafe {
        let (semaphore, fence) = (timeline(gpu), gpu.create_fence(&Default::default(), None).unwrap());
        let [from, to] = [0u32; 2].map(|value| gpu.buffer(&[value]));
        let commands =
            [vk::CommandBufferSubmitInfo::default().command_buffer(gpu.record(|it| copy(gpu, it, from, to)))];
        let at = |value| {
            [vk::SemaphoreSubmitInfo::default()
                .semaphore(semaphore)
                .value(value)
                .stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)]
        };
        let (waits, signals) = (at(5), at(8));
        let batch = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits)
            .command_buffer_infos(&commands)
            .signal_semaphore_infos(&signals);
        gpu.queue_submit2(gpu.queue, &[batch], fence).unwrap();

        let signal = |value| {
            gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(semaphore).value(value)).unwrap()
        };
        signal(4);
        assert_eq!(gpu.wait_for_fences(&[fence], true, 1_000_000), Err(vk::Result::TIMEOUT));
        assert_eq!((gpu.get_fence_status(fence), gpu.get_semaphore_counter_value(semaphore)), (Ok(false), Ok(4)));
        let semaphores = [timeline(gpu), semaphore];
        let either =
            vk::SemaphoreWaitInfo::default().flags(vk::SemaphoreWaitFlags::ANY).semaphores(&semaphores).values(&[2, 8]);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                from.write(&[7u32]);
                signal(5);
            });
            gpu.wait_semaphores(&either, u64::MAX).unwrap();
            gpu.wait_for_fences(&[fence], true, u64::MAX).unwrap();
        });
        assert_eq!(to.read::<u32>(), [7]);
        gpu.reset_fences(&[fence]).unwrap();
        assert_eq!(gpu.wait_for_fences(&[fence], true, 0), Err(vk::Result::TIMEOUT));
    });
}

#[test]
fn a_command_buffer_goes_on_with_its_state_once_the_host_sets_an_event() {
    without_reports(|gpu| unsafe {
        let [reached, allowed] = [(); 2].map(|()| gpu.create_event(&Default::default(), None).unwrap());
        let (kernel, buffers) =
            (gpu.plain_kernel(shader!("scale.comp")), [0u32; 2].map(|value| gpu.buffer(&[value; 4])));
        let (host, all) = (vk::PipelineStageFlags::HOST, vk::PipelineStageFlags::ALL_COMMANDS);
        let commands = [gpu.record(|commands| {
            gpu.bind(commands, kernel, buffers);
            gpu.cmd_set_event(commands, reached, all);
            gpu.cmd_wait_events(commands, &[allowed], host, all, &[], &[], &[]);
            gpu.cmd_dispatch(commands, 1, 1, 1);
            gpu.cmd_reset_event(commands, reached, all);
        })];
        gpu.queue_submit(gpu.queue, &[vk::SubmitInfo::default().command_buffers(&commands)], vk::Fence::null())
            .unwrap();
        while !gpu.get_event_status(reached).unwrap() {
            std::thread::yield_now();
        }
        buffers[0].write(&[5u32; 4]);
        gpu.set_event(allowed).unwrap();
        gpu.device_wait_idle().unwrap();
        assert_eq!((buffers[1].read::<u32>(), gpu.get_event_status(reached)), (vec![5; 4], Ok(false)));
    });
}

#[test]
fn many_threads_with_small_stacks_create_record_and_wait_at_once() {
    without_reports(|gpu| {
        let queue = Mutex::new(gpu.queue);
        let work = |number: u32| unsafe {
            let (kernel, fence) =
                (gpu.plain_kernel(shader!("scale.comp")), gpu.create_fence(&Default::default(), None).unwrap());
            for round in 0..10 {
                let buffers = [gpu.buffer(&[number * 100 + round; 4]), gpu.buffer(&[0u32; 4])];
                let commands = [gpu.record(|commands| {
                    gpu.bind(commands, kernel, buffers);
                    gpu.cmd_dispatch(commands, 1, 1, 1);
                })];
                gpu.queue_submit(
                    *queue.lock().unwrap(),
                    &[vk::SubmitInfo::default().command_buffers(&commands)],
                    fence,
                )
                .unwrap();
                gpu.wait_for_fences(&[fence], true, u64::MAX).and(gpu.reset_fences(&[fence])).unwrap();
                assert_eq!(buffers[1].read::<u32>(), [number * 100 + round; 4]);
                buffers.iter().for_each(|buffer| gpu.destroy_buffer(buffer.handle, None));
            }
        };
        std::thread::scope(|scope| {
            for number in 0..6 {
                std::thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, move || work(number)).unwrap();
            }
        });
    });
}

#[test]
fn timestamps_become_available_in_order() {
    without_reports(|gpu| unsafe {
        use vk::QueryResultFlags as Flags;
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(3);
        let (pool, copied) = (gpu.create_query_pool(&info, None).unwrap(), gpu.buffer(&[9u64; 4]));
        gpu.reset_query_pool(pool, 0, 3);
        gpu.run(|commands| {
            gpu.cmd_write_timestamp(commands, vk::PipelineStageFlags::TOP_OF_PIPE, pool, 0);
            gpu.cmd_write_timestamp2(commands, vk::PipelineStageFlags2::ALL_COMMANDS, pool, 2);
            gpu.cmd_copy_query_pool_results(commands, pool, 2, 1, copied.handle, 8, 16, Flags::TYPE_64 | Flags::WAIT);
        });
        let mut results = [[9u64; 2]; 3];
        let status = gpu.get_query_pool_results(pool, 0, &mut results, Flags::TYPE_64 | Flags::WITH_AVAILABILITY);
        assert_eq!((status, results.map(|[_, is_available]| is_available)), (Err(vk::Result::NOT_READY), [1, 0, 1]));
        assert!(0 < results[0][0] && results[0][0] <= results[2][0] && results[1][0] == 9, "{results:?}");
        assert_eq!(copied.read::<u64>(), [9, results[2][0], 9, 9]);
    });
}
