//! Acceleration structures, and ray queries through them.

use crate::gpu::{Gpu, binding, shader, write};
use crate::without_reports;
use ash::khr::acceleration_structure::Device as Builder;
use ash::vk::{
    self, AccelerationStructureKHR as Structure, AccelerationStructureTypeKHR as Level, DescriptorType as Type,
};

fn at(device_address: u64) -> vk::DeviceOrHostAddressConstKHR {
    vk::DeviceOrHostAddressConstKHR { device_address }
}

fn create(gpu: &Gpu, builder: &Builder, level: Level, size: u64) -> Structure {
    let info = vk::AccelerationStructureCreateInfoKHR::default().buffer(gpu.buffer(&vec![0u8; size as usize]).handle);
    unsafe { builder.create_acceleration_structure(&info.size(size).ty(level), None) }.unwrap()
}

fn build(
    gpu: &Gpu,
    builder: &Builder,
    geometry: vk::AccelerationStructureGeometryKHR,
    range: vk::AccelerationStructureBuildRangeInfoKHR,
) -> Structure {
    let level =
        if geometry.geometry_type == vk::GeometryTypeKHR::INSTANCES { Level::TOP_LEVEL } else { Level::BOTTOM_LEVEL };
    let geometries = [geometry.flags(vk::GeometryFlagsKHR::OPAQUE)];
    let info = vk::AccelerationStructureBuildGeometryInfoKHR::default().ty(level).geometries(&geometries);
    let (mut sizes, on_device) = (Default::default(), vk::AccelerationStructureBuildTypeKHR::DEVICE);
    unsafe { builder.get_acceleration_structure_build_sizes(on_device, &info, &[range.primitive_count], &mut sizes) };
    let structure = create(gpu, builder, level, sizes.acceleration_structure_size);
    let device_address = gpu.buffer(&vec![0u8; sizes.build_scratch_size as usize]).address;
    let info = info.dst_acceleration_structure(structure).scratch_data(vk::DeviceOrHostAddressKHR { device_address });
    gpu.run(|commands| unsafe { builder.cmd_build_acceleration_structures(commands, &[info], &[&[range]]) });
    structure
}

/// A triangle at a depth of 3, which instance 7 shows as it is and instance 8 moved by (2, 0, 1).
fn scene(gpu: &Gpu, builder: &Builder) -> Structure {
    let vertices = gpu.buffer(&[[9.0f32, 9.0], [0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]);
    let (indices, transform) = (
        gpu.buffer(&[9u16, 9, 0, 1, 2]),
        gpu.buffer(&[[1.0f32, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 3.0]]),
    );
    let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
        .vertex_format(vk::Format::R32G32_SFLOAT)
        .vertex_stride(8)
        .max_vertex(3);
    let triangles =
        triangles.vertex_data(at(vertices.address)).index_type(vk::IndexType::UINT16).index_data(at(indices.address));
    let geometry = vk::AccelerationStructureGeometryKHR::default();
    let range = vk::AccelerationStructureBuildRangeInfoKHR::default();
    let data = vk::AccelerationStructureGeometryDataKHR { triangles: triangles.transform_data(at(transform.address)) };
    let bottom =
        build(gpu, builder, geometry.geometry(data), range.primitive_count(1).primitive_offset(4).first_vertex(1));

    let info = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(bottom);
    let [low, high] = bytemuck::cast(unsafe { builder.get_acceleration_structure_device_address(&info) });
    let instances = [(7, 0.0, 0.0), (8, 2.0, 1.0)].map(|(index, x, z): (u32, f32, f32)| {
        let rows = [1.0, 0.0, 0.0, x, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, z].map(f32::to_bits);
        [&rows[..], &[0xff00_0000 | index, 0, low, high]].concat()
    });
    let instances =
        vk::AccelerationStructureGeometryInstancesDataKHR::default().data(at(gpu.buffer(&instances.concat()).address));
    let geometry = geometry
        .geometry_type(vk::GeometryTypeKHR::INSTANCES)
        .geometry(vk::AccelerationStructureGeometryDataKHR { instances });
    build(gpu, builder, geometry, range.primitive_count(2))
}

/// Traces four rays through `top`, after the commands that `fill` records.
fn trace(gpu: &Gpu, top: Structure, fill: impl FnOnce(vk::CommandBuffer)) {
    let kernel = gpu.kernel(
        shader!("rays.comp"),
        &[binding(0, Type::ACCELERATION_STRUCTURE_KHR, 1), binding(1, Type::STORAGE_BUFFER, 1)],
    );
    let (set, result, tops) = (gpu.set(kernel.set_layout), gpu.buffer(&[[0f32; 2]; 4]), [top]);
    let mut structures = vk::WriteDescriptorSetAccelerationStructureKHR::default().acceleration_structures(&tops);
    let infos = [result.whole()];
    let first = write(set, 0, Type::ACCELERATION_STRUCTURE_KHR).descriptor_count(1).push_next(&mut structures);
    unsafe { gpu.update_descriptor_sets(&[first, write(set, 1, Type::STORAGE_BUFFER).buffer_info(&infos)], &[]) };
    gpu.run(|commands| {
        fill(commands);
        gpu.barrier(commands);
        gpu.bind_set(commands, kernel, set, 0);
        unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
    });
    assert_eq!(result.read::<[f32; 2]>(), [[3.0, 7.0], [-1.0; 2], [4.0, 8.0], [-1.0; 2]]);
}

#[test]
fn rays_find_the_instances_of_a_triangle() {
    without_reports(|gpu| trace(gpu, scene(gpu, &Builder::new(&gpu.instance, gpu)), |_| {}));
}

#[test]
fn a_structure_can_be_bound_before_it_is_cloned_or_deserialised() {
    without_reports(|gpu| unsafe {
        use vk::CopyAccelerationStructureModeKHR as Mode;
        let builder = Builder::new(&gpu.instance, gpu);
        let (top, ty) = (scene(gpu, &builder), vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR);
        let pool =
            gpu.create_query_pool(&vk::QueryPoolCreateInfo::default().query_type(ty).query_count(1), None).unwrap();
        gpu.reset_query_pool(pool, 0, 1);
        gpu.run(|commands| builder.cmd_write_acceleration_structures_properties(commands, &[top], ty, pool, 0));
        let mut size = [0u64];
        gpu.get_query_pool_results(pool, 0, &mut size, vk::QueryResultFlags::TYPE_64).unwrap();
        let stored = gpu.buffer(&vec![0u8; size[0] as usize]);
        let info = vk::CopyAccelerationStructureToMemoryInfoKHR::default().src(top).mode(Mode::SERIALIZE);
        let info = info.dst(vk::DeviceOrHostAddressKHR { device_address: stored.address });
        gpu.run(|commands| builder.cmd_copy_acceleration_structure_to_memory(commands, &info));
        let header = stored.read::<u64>();
        assert_eq!((header[4], header[6]), (size[0], 2));

        let [clone, restored] = [(); 2].map(|()| create(gpu, &builder, Level::TOP_LEVEL, 4096));
        let info = vk::CopyAccelerationStructureInfoKHR::default().src(top).dst(clone).mode(Mode::CLONE);
        trace(gpu, clone, |commands| builder.cmd_copy_acceleration_structure(commands, &info));
        let info = vk::CopyMemoryToAccelerationStructureInfoKHR::default()
            .src(at(stored.address))
            .dst(restored)
            .mode(Mode::DESERIALIZE);
        trace(gpu, restored, |commands| builder.cmd_copy_memory_to_acceleration_structure(commands, &info));
    });
}
