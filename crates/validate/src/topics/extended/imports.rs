//! `OpExtension` and `OpExtInstImport`.

use crate::prelude::*;

rules! {
    /// Some extensions build on SPIR-V 1.3 or 1.4, and cannot be declared in an older module.
    EXTENSION_VERSION = "extension.version", fix "Compile for a newer version of SPIR-V.";
    /// Before SPIR-V 1.6, importing a `NonSemantic.` set needs `SPV_KHR_non_semantic_info`. The debug information for
    /// graphs needs `SPV_ARM_graph`.
    IMPORT_EXTENSION = "import.extension", fix "Add the `OpExtension` that the message names.";
    /// The name of a versioned instruction set ends in the number of a version that exists.
    IMPORT_VERSION = "import.version", fix "End the name with the version, as in `NonSemantic.Shader.DebugInfo.100`.";
}

pub(super) fn extension(cx: &Context, inst: Inst) -> Check {
    use Extension as E;
    let version = cx.version;
    if version >= Version::V1_4 {
        return Ok(());
    }
    let Some(extension) = E::from_name(inst.string(word::Extension::NAME)) else { return Ok(()) };
    let needed = match extension {
        E::SPV_KHR_vulkan_memory_model | E::SPV_QCOM_cooperative_matrix_conversion => Version::V1_3,
        E::SPV_KHR_workgroup_memory_explicit_layout
        | E::SPV_KHR_opacity_micromap
        | E::SPV_EXT_mesh_shader
        | E::SPV_NV_shader_invocation_reorder
        | E::SPV_EXT_shader_invocation_reorder
        | E::SPV_NV_cluster_acceleration_structure
        | E::SPV_NV_linear_swept_spheres
        | E::SPV_QCOM_image_processing
        | E::SPV_QCOM_image_processing2 => Version::V1_4,
        _ => return Ok(()),
    };
    ensure!(
        version >= needed,
        EXTENSION_VERSION,
        inst,
        "`{extension}` needs SPIR-V {needed}, but the module is {version}"
    );
    Ok(())
}

pub(super) fn import(cx: &Context, inst: Inst) -> Check {
    let id = inst.id(word::RESULT_WITHOUT_TYPE);
    let Some(set) = cx.ext_set(id).filter(|&set| set != ExtSet::Glsl) else { return Ok(()) };
    let name = inst.string(word::ExtInstImport::NAME);
    let require = |extension| {
        let is_declared = cx.has_extension(extension);
        ensure!(is_declared, IMPORT_EXTENSION, inst, "importing {} needs the extension `{extension}`", Quoted(name));
        Ok(())
    };
    if set.is_non_semantic() && cx.version < Version::V1_6 {
        require(Extension::SPV_KHR_non_semantic_info)?;
    }
    let (known, description) = match set {
        ExtSet::ShaderDebugInfo => (100..=u32::MAX, "100 or more"),
        ExtSet::GraphDebugInfo => require(Extension::SPV_ARM_graph).map(|()| (1..=1, "1"))?,
        ExtSet::ArmMlOperations => (1..=1, "1"),
        ExtSet::ClspvReflection => (1..=7, "from 1 to 7"),
        _ => return Ok(()),
    };
    let suffix = name.strip_prefix(set.import_name().as_bytes()).and_then(|suffix| str::from_utf8(suffix).ok());
    match suffix.and_then(|suffix| suffix.parse().ok()).filter(|version| known.contains(version)) {
        Some(version) => _ = cx.state.sets.versions.borrow_mut().insert(id, version),
        // The version of this set matters only to its instructions.
        None if set == ExtSet::ClspvReflection && !cx.users(id).any(|(user, _)| user.op().is_extended()) => {}
        None => {
            return Err(fault!(
                IMPORT_VERSION,
                inst.at(word::ExtInstImport::NAME),
                "{} must end in its version: {description}",
                Quoted(name)
            ));
        }
    }
    Ok(())
}
