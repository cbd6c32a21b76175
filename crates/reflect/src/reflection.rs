//! The reflection of a whole module.

use crate::context::{self, Context};
use crate::global::Global;
use crate::resources::Resources;
use crate::types::Types;
use crate::{Binding, EntryPoint, Name, PushConstants, TypeInfo, Variable, entry};
use spirvkit_core::grammar::{Capability, Op, word};
use spirvkit_core::specialization::{SpecValue, Specialization};
use spirvkit_core::{Diagnostics, Id, Module};

/// Reflects a [`Module`].
///
/// See the [example of `Reflection`](crate::Reflection).
pub trait Reflect {
    /// Reflects it with every specialisation constant at its default. [`Reflection::new`] takes other values.
    ///
    /// # Errors
    ///
    /// If it is too broken to describe, a size that a pipeline needs has no value, or it is past a limit.
    fn reflect(&self) -> Result<Reflection<'_>, Diagnostics>;
}

impl Reflect for Module<'_> {
    fn reflect(&self) -> Result<Reflection<'_>, Diagnostics> {
        Reflection::new(&Specialization::defaults(self))
    }
}

/// Everything that a module shows to the pipeline around it. It displays as a table.
///
/// ```
/// # use spirvkit_reflect::{DescriptorKind, Reflect};
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let reflection = module.reflect()?;
/// let picture = &reflection.bindings()[0];
/// assert_eq!(picture.name, "picture");
/// assert_eq!((picture.set, picture.binding), (Some(0), Some(0)));
/// assert_eq!(picture.kind, DescriptorKind::CombinedImageSampler);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Reflection<'m> {
    entry_points: Vec<EntryPoint<'m>>,
    #[cfg_attr(feature = "serde", serde(flatten))]
    resources: Resources<'m>,
    spec_constants: Vec<SpecConstant<'m>>,
    capabilities: Vec<Capability>,
    extensions: Vec<Name<'m>>,
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub(crate) types: Types<'m>,
}

/// A constant that the host can set when it makes a pipeline.
///
/// See the [example of `new`](crate::Reflection::new).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct SpecConstant<'m> {
    /// Its `SpecId`, which is Vulkan's `constantID`.
    pub id: u32,
    /// Its result id.
    pub constant: Id,
    /// Its name.
    pub name: Name<'m>,
    /// Its type.
    pub ty: Id,
    /// What the module gives it, unless it is not a scalar.
    pub default: Option<SpecValue>,
    /// What it has in this reflection.
    pub value: Option<SpecValue>,
}

impl<'m> Reflection<'m> {
    /// Reflects a module whose specialisation constants have these values.
    ///
    /// ```
    /// # use spirvkit_core::{Module, specialization::{SpecValues, Specialization}};
    /// # use spirvkit_reflect::Reflection;
    /// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
    /// # let module = Module::parse(&bytes)?;
    /// let values = SpecValues::new().with(0, 0.5f32);
    /// let reflection = Reflection::new(&Specialization::new(&module, &values)?)?;
    /// assert_eq!(reflection.spec_constants()[0].value, Some(0.5f32.into()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Reflect::reflect`].
    pub fn new(constants: &Specialization<'m>) -> Result<Self, Diagnostics> {
        Self::read(constants).map_err(|fault| (*fault).into())
    }

    #[inline]
    fn read(constants: &Specialization<'m>) -> context::Result<Self> {
        let types = Types::read(constants)?;
        let cx = Context::new(constants, &types);
        let mut resources = Resources::default();
        cx.module.global_variables().filter_map(Global::of).try_for_each(|variable| resources.add(&cx, variable))?;
        resources.finish();
        let entry_points = entry::read_all(&cx, &resources)?;
        let spec_constants = spec_constants(&cx);
        let (mut capabilities, mut extensions) = (Vec::with_capacity(8), Vec::new());
        for inst in cx.module.requirements() {
            match inst.op() {
                Op::Capability => capabilities.push(Capability(inst.word(word::Capability::CAPABILITY))),
                _ => extensions.push(Name(inst.string(word::Extension::NAME))),
            }
        }
        Ok(Self { entry_points, resources, spec_constants, capabilities, extensions, types })
    }

    /// The module.
    pub fn module(&self) -> &'m Module<'m> {
        self.types.module
    }

    /// Its entry points, in the module's order.
    pub fn entry_points(&self) -> &[EntryPoint<'m>] {
        &self.entry_points
    }

    /// The first entry point with this name.
    pub fn entry_point(&self, name: &str) -> Option<&EntryPoint<'m>> {
        self.entry_points.iter().find(|entry| entry.name == name)
    }

    /// Every descriptor that it declares, used or not, by set and binding.
    pub fn bindings(&self) -> &[Binding<'m>] {
        &self.resources.bindings
    }

    /// Every push constant block that it declares.
    pub fn push_constants(&self) -> &[PushConstants<'m>] {
        &self.resources.push_constants
    }

    /// Its other shared variables: descriptor heaps, workgroup memory, payloads, shader records and the like.
    pub fn variables(&self) -> &[Variable<'m>] {
        &self.resources.variables
    }

    /// Its specialisation constants, by id.
    pub fn spec_constants(&self) -> &[SpecConstant<'m>] {
        &self.spec_constants
    }

    /// The capabilities that it declares. A device needs them all, whichever entry point it runs.
    pub fn capabilities(&self) -> &[Capability] {
        &self.capabilities
    }

    /// The extensions that it declares.
    pub fn extensions(&self) -> &[Name<'m>] {
        &self.extensions
    }

    /// The type `id`. For an id that is not a type, its kind is `Other(Op::Nop)`.
    pub fn ty(&self, id: Id) -> &TypeInfo<'m> {
        self.types.get(id)
    }

    /// All of its types, each after its parts, except that a pointer may come after what holds it.
    pub fn types(&self) -> &[TypeInfo<'m>] {
        &self.types.types
    }
}

fn spec_constants<'m>(cx: &Context<'_, 'm>) -> Vec<SpecConstant<'m>> {
    let describe = |(id, constant)| {
        let ty = cx.module.type_of(constant);
        let [default, value] = [cx.constants.declared_value(constant), cx.constants.value(constant)]
            .map(|value| value.bits().map(|bits| SpecValue::from_bits(ty, bits)));
        SpecConstant { id, constant, name: cx.name(constant), ty: ty.id, default, value }
    };
    let mut constants: Vec<_> = cx.module.spec_ids().map(describe).collect();
    constants.sort_unstable_by_key(|constant| (constant.id, constant.constant));
    constants
}
