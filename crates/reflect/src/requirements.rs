//! What a module, or a pipeline of them, needs of a Vulkan device.

use crate::Reflection;
use spirvkit_core::specialization::{SpecValues, Specialization};
use spirvkit_profile::Requirements;

impl<'m> Reflection<'m> {
    /// The oldest version of Vulkan that can run the module, and the extensions, features and limits to ask a device
    /// for, each with its reason. It covers all the entry points, and is worked out on each call.
    ///
    /// ```
    /// # use spirvkit_reflect::Reflect;
    /// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
    /// # let module = spirvkit_core::Module::parse(&bytes)?;
    /// let needs = module.reflect()?.requirements();
    /// for request in needs.requests.iter().filter(|request| !request.is_guaranteed(needs.api_version)) {
    ///     println!("{} needs {}", request.reason, request.need);
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn requirements(&self) -> Requirements {
        requirements_of([self])
    }

    /// The constants as they were when the module was reflected. Keeping them would slow every reflection down.
    fn specialization(&self) -> Specialization<'m> {
        let given = self.spec_constants().iter().filter(|constant| constant.value != constant.default);
        let values = given
            .filter_map(|it| Some((it.id, it.value.clone()?)))
            .fold(SpecValues::new(), |all, (id, value)| all.with(id, value));
        Specialization::new(self.module(), &values).unwrap_or_else(|_| Specialization::defaults(self.module()))
    }
}

/// What the modules of a pipeline need together.
///
/// See the [example of `Reflection::requirements`](crate::Reflection::requirements).
pub fn requirements_of<'a, 'm: 'a>(modules: impl IntoIterator<Item = &'a Reflection<'m>>) -> Requirements {
    Requirements::of(&modules.into_iter().map(Reflection::specialization).collect::<Vec<_>>())
}
