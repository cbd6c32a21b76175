//! Writes a dispatch as a script that repeats it.
//!
//! Ranges that overlap become one buffer of the script, so that a race between two descriptors is repeated too. A
//! binding that Amber's own `BIND` can express gets that, and any other gets a `DESCRIPTOR` line for each element.

use spirvkit_core::printable;
use spirvkit_device::{
    BufferRange, Descriptor, Device, DeviceError, Dispatch, Incident, Pipeline, Reached, TextureView,
};
use spirvkit_exec::{Image, Sampler, Slot, Swizzle};
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::ops::Range;

/// Ranges of buffers that overlap.
struct Cluster {
    addresses: Range<usize>,
    ranges: Vec<BufferRange>,
    /// Its bytes before the dispatch, if that may write them.
    saved: Option<Vec<u8>>,
}

impl Cluster {
    fn read(&self) -> Result<Vec<u8>, DeviceError> {
        let mut bytes = vec![0; self.addresses.len()];
        for range in &self.ranges {
            let start = range.host_addresses().start - self.addresses.start;
            range.buffer().read(range.offset(), &mut bytes[start..start + range.size() as usize])?;
        }
        Ok(bytes)
    }
}

/// The texels of views that are alike but for their swizzles.
struct Texels {
    view: TextureView,
    saved: Option<(Image, Vec<u8>)>,
}

fn range_of(descriptor: &Descriptor) -> Option<&BufferRange> {
    let (Descriptor::Buffer(range) | Descriptor::TexelBuffer(range, _)) = descriptor else { return None };
    Some(range).filter(|range| range.size() != 0)
}

fn view_of(descriptor: &Descriptor) -> Option<&TextureView> {
    let (Descriptor::Texture(view) | Descriptor::Combined(view, _)) = descriptor else { return None };
    Some(view)
}

/// What tells the texels of one view from those of another.
fn identity(view: &TextureView) -> (usize, String) {
    (view.host_address(), view.image().to_string())
}

/// A dispatch with its data. It copies what the shader may write at once, and the rest only when a script is made, so
/// nothing but that dispatch may run in between.
///
/// ```
/// # use spirvkit_device::{Buffer, DescriptorSet, Device, Dispatch, Pipeline, ShaderModule};
/// use spirvkit_amber::{Snapshot, TestOptions, run_text};
///
/// # let module = ShaderModule::parse(&std::fs::read("../device/shaders/saxpy.comp.spv")?)?;
/// # let (device, pipeline) = (Device::new(), Pipeline::compute(&module, &Default::default())?);
/// let too_short = DescriptorSet::new().with(0, &Buffer::new(4)?).with(1, &Buffer::new(8)?);
/// let mut dispatch = Dispatch::new(&pipeline, [1, 1, 1]);
/// dispatch.resources.sets = vec![(0, &too_short)];
/// let snapshot = Snapshot::before(&device, &dispatch)?;
/// let incident = device.dispatch(&dispatch)?.incidents.remove(0);
///
/// let (folder, mut names) = (tempfile::tempdir()?, 0..);
/// let script = snapshot.script(&incident, |bytes, extension| {
///     let name = format!("{}.{extension}", names.next().unwrap());
///     std::fs::write(folder.path().join(&name), bytes)?;
///     Ok::<_, Box<dyn std::error::Error>>(name)
/// })?;
/// let replay = run_text(folder.path().join("saxpy.amber"), script.as_bytes(), &TestOptions::default());
/// assert_eq!(replay.report.findings[0].rule, incident.diagnostic.rule);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Snapshot {
    pipeline: Pipeline,
    groups: [u32; 3],
    first_group: [u32; 3],
    push_constants: Vec<u8>,
    reached: Vec<Reached>,
    /// In the order of their addresses.
    clusters: Vec<Cluster>,
    texels: BTreeMap<(usize, String), Texels>,
}

impl Snapshot {
    /// Takes one of a dispatch that is about to run.
    ///
    /// # Errors
    ///
    /// If its pipeline has no compute shader.
    pub fn before(device: &Device, dispatch: &Dispatch<'_>) -> Result<Self, DeviceError> {
        let reached = device.reached_by(dispatch)?;
        let mut ranges: Vec<_> =
            reached.iter().filter_map(|it| Some((range_of(&it.descriptor)?, it.is_written))).collect();
        ranges.sort_by_key(|(range, _)| range.host_addresses().start);
        let mut clusters: Vec<(Cluster, bool)> = Vec::new();
        for (range, is_written) in ranges {
            let addresses = range.host_addresses();
            match clusters.last_mut().filter(|(last, _)| addresses.start < last.addresses.end) {
                Some((last, has_writer)) => {
                    last.addresses.end = last.addresses.end.max(addresses.end);
                    last.ranges.push(range.clone());
                    *has_writer |= is_written;
                }
                None => clusters.push((Cluster { addresses, ranges: vec![range.clone()], saved: None }, is_written)),
            }
        }
        for (cluster, _) in clusters.iter_mut().filter(|(_, has_writer)| *has_writer) {
            cluster.saved = Some(cluster.read()?);
        }
        let mut texels = BTreeMap::new();
        for (view, is_written) in reached.iter().filter_map(|it| Some((view_of(&it.descriptor)?, it.is_written))) {
            let own = texels.entry(identity(view)).or_insert_with(|| Texels { view: view.clone(), saved: None });
            if is_written && own.saved.is_none() {
                own.saved = Some(view.all_texels()?);
            }
        }
        Ok(Self {
            pipeline: dispatch.pipeline.clone(),
            groups: dispatch.groups,
            first_group: dispatch.first_group,
            push_constants: dispatch.resources.push_constants.to_vec(),
            reached,
            clusters: clusters.into_iter().map(|(cluster, _)| cluster).collect(),
            texels,
        })
    }

    /// The script, whose heading tells of `incident`. `store` is given the bytes and the extension of each file that
    /// the script needs, and returns its path from the script's folder.
    ///
    /// # Errors
    ///
    /// If `store` fails, or there is no room to decompress a texture.
    pub fn script<E: From<DeviceError>>(
        &self,
        incident: &Incident,
        mut store: impl FnMut(&[u8], &str) -> Result<String, E>,
    ) -> Result<String, E> {
        let mut script =
            Writer { snapshot: self, declarations: Vec::new(), images: BTreeMap::new(), samplers: Vec::new() };
        let (module, options) = (incident.module.module(), self.pipeline.options());
        script.declarations.push(format!(
            "SHADER compute shader SPIRV-BIN FILE {}",
            store(bytemuck::cast_slice(module.words()), "spv")?
        ));
        let mut declare = |name: &str, bytes: &[u8]| {
            Ok::<_, E>(format!("BUFFER {name} DATA_TYPE uint8 FILE BINARY {}", store(bytes, "bin")?))
        };
        for (index, cluster) in self.clusters.iter().enumerate() {
            let bytes = cluster.saved.clone().map_or_else(|| cluster.read(), Ok)?;
            script.declarations.push(declare(&self.buffer_name(index), &bytes)?);
        }
        for (index, (identity, Texels { view, saved })) in self.texels.iter().enumerate() {
            let (image, bytes) = saved.clone().map_or_else(|| view.all_texels(), Ok)?;
            let name = name_for(view.texture().name().get(), "image", index);
            script.declarations.push(declare(&name, &bytes)?);
            script.images.insert(identity, (name, image));
        }

        let mut lines = vec![format!("ATTACH shader ENTRY_POINT {}", word(options.entry.as_deref().unwrap_or("main")))];
        let values = options.constants.resolve(module).unwrap_or_default();
        for (id, bits) in module.spec_ids().filter_map(|(id, constant)| Some((id, *values.get(&constant)?))) {
            lines[0] += &format!(" SPECIALIZE {id} AS uint{} {bits}", if bits > u32::MAX.into() { 64 } else { 32 });
        }
        lines.push(format!("SUBGROUP shader\n    REQUIRED_SIZE {}\n  END", options.subgroup_size));
        if !self.push_constants.is_empty() {
            script.declarations.push(declare("push_constants", &self.push_constants)?);
            lines.push("BIND BUFFER push_constants AS push_constant".to_owned());
        }
        lines.extend(self.reached.iter().filter_map(|reached| script.binding(reached)));

        let [x, y, z] = self.groups;
        let base =
            if self.first_group == [0; 3] { String::new() } else { format!(" BASE {}", spaced(self.first_group)) };
        let trace = incident
            .invocation
            .map(|[x, y, z]| format!("# `spirvkit test --trace {x},{y},{z}` follows that invocation.\n"));
        let heading = [incident.diagnostic.to_string(), incident.context()]
            .map(|line| format!("# {}\n", printable(&line)))
            .concat();
        let (declarations, name) =
            (script.declarations.join("\n"), name_for(self.pipeline.name().get(), "pipeline", 0));
        Ok(format!(
            "#!amber\n{heading}{}\n{declarations}\n\nPIPELINE compute {name}\n  {}\nEND\n\nRUN {name} {x} {y} {z}{base}\n",
            trace.unwrap_or_default(),
            lines.join("\n  "),
        ))
    }

    fn buffer_name(&self, cluster: usize) -> String {
        name_for(self.clusters[cluster].ranges.iter().find_map(|range| range.buffer().name().get()), "buffer", cluster)
    }

    /// The buffer of the script that holds `range`, and the offset there.
    fn place_of(&self, range: &BufferRange) -> (String, usize) {
        let start = range.host_addresses().start;
        let cluster = self.clusters.partition_point(|cluster| cluster.addresses.end <= start);
        (self.buffer_name(cluster), start - self.clusters[cluster].addresses.start)
    }
}

/// `text` as one word of a script.
fn word(text: &str) -> String {
    text.replace(|it: char| !it.is_alphanumeric() && !"_.:".contains(it), "_")
}

/// A name that no other thing of its `kind` has.
fn name_for(debug_name: Option<String>, kind: &str, number: usize) -> String {
    let suffix = debug_name.map(|name| format!("_{}", word(&name.chars().take(40).collect::<String>())));
    format!("{kind}{number}{}", suffix.unwrap_or_default())
}

fn spaced(numbers: [u32; 3]) -> String {
    numbers.map(|number| number.to_string()).join(" ")
}

/// A variant as scripts spell it: `ClampToEdge` is `clamp_to_edge`.
fn spelled(variant: impl Debug) -> String {
    crate::tokens::spaced_name(&variant).to_lowercase()
}

struct Writer<'a> {
    snapshot: &'a Snapshot,
    declarations: Vec<String>,
    images: BTreeMap<&'a (usize, String), (String, Image)>,
    samplers: Vec<Sampler>,
}

impl Writer<'_> {
    /// The name of a sampler, which is declared when it is first used.
    fn sampler(&mut self, sampler: Sampler) -> String {
        let known = self.samplers.iter().position(|own| *own == sampler);
        let name = format!("sampler{}", known.unwrap_or(self.samplers.len()));
        if known.is_none() {
            let Sampler {
                mag_filter,
                min_filter,
                mip_filter,
                address,
                lod_bias,
                min_lod,
                max_lod,
                compare,
                border,
                ..
            } = sampler;
            let ([mag, min, mip], [u, v, w]) =
                ([mag_filter, min_filter, mip_filter].map(spelled), address.map(spelled));
            let coordinates = if sampler.unnormalized { "UNNORMALIZED_COORDS" } else { "NORMALIZED_COORDS" };
            let border =
                crate::parse::BORDERS.iter().find(|(_, own)| *own == border).unwrap_or(&crate::parse::BORDERS[0]).0;
            self.declarations.push(format!(
                "SAMPLER {name} MAG_FILTER {mag} MIN_FILTER {min} MIP_FILTER {mip} {coordinates} \\\n  \
                 ADDRESS_MODE_U {u} ADDRESS_MODE_V {v} ADDRESS_MODE_W {w} BORDER_COLOR {border} \\\n  \
                 LOD_BIAS {lod_bias:?} MIN_LOD {min_lod:?} MAX_LOD {max_lod:?} MAX_ANISOTROPY {:?} COMPARE_OP {}",
                sampler.max_anisotropy,
                spelled(compare),
            ));
            self.samplers.push(sampler);
        }
        name
    }

    fn texels(&self, view: &TextureView) -> String {
        let (name, Image { format, size, layers, levels, samples, .. }) = &self.images[&identity(view)];
        let swizzle = Some(view.swizzle()).filter(|&swizzle| swizzle != Swizzle::IDENTITY);
        let swizzle =
            swizzle.map(|channels| format!(" SWIZZLE {}", channels.map(spelled).join(" "))).unwrap_or_default();
        let (format, size) = (format.name(), spaced(*size));
        format!(
            "TEXELS {name} FORMAT {format} SIZE {size} LAYERS {layers} MIP_LEVELS {levels} SAMPLES {samples}{swizzle}"
        )
    }

    /// The line of the pipeline for one thing that the shader reaches. An address is declared instead.
    fn binding(&mut self, Reached { slot, descriptor, .. }: &Reached) -> Option<String> {
        let place = range_of(descriptor).map(|range| (self.snapshot.place_of(range), range.size()));
        let bytes = place.as_ref().map(|((name, offset), size)| format!("{name} OFFSET {offset} RANGE {size}"));
        let (set, binding, element) = match *slot {
            Slot::Descriptor { set, binding, element } => (set, binding, element),
            Slot::Memory(number) => {
                self.declarations.push(format!("ADDRESS {:#x} BUFFER {}", Slot::address(number), bytes?));
                return None;
            }
            _ => return None,
        };
        let what = match (descriptor, place.zip(bytes)) {
            (Descriptor::Buffer(_), Some((((name, offset), size), _))) if element == 0 => {
                let range = format!("DESCRIPTOR_OFFSET {offset} DESCRIPTOR_RANGE {size}");
                return Some(format!("BIND BUFFER {name} AS storage DESCRIPTOR_SET {set} BINDING {binding} {range}"));
            }
            (Descriptor::Buffer(_), Some((_, bytes))) => format!("BUFFER {bytes}"),
            (Descriptor::TexelBuffer(_, format), Some((_, bytes))) => {
                format!("TEXEL_BUFFER {bytes} FORMAT {}", format.name())
            }
            (Descriptor::Texture(view), _) => self.texels(view),
            (Descriptor::Combined(view, sampler), _) => {
                format!("{} SAMPLER {}", self.texels(view), self.sampler(*sampler))
            }
            (Descriptor::Sampler(sampler), _) => format!("SAMPLER {}", self.sampler(*sampler)),
            _ => "NULL".to_owned(),
        };
        Some(format!("DESCRIPTOR {set} {binding} {element} {what}"))
    }
}
