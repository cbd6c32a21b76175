//! Shaders that are ready to run. All other state comes with each command, so all of it is dynamic.

use crate::error::require;
use crate::{DebugName, DeviceError, Result};
use spirvkit_core::Module;
use spirvkit_core::grammar::ExecutionModel;
use spirvkit_exec::{Execute, Options, Program};
use std::fmt;
use std::sync::Arc;

/// A module that pipelines and their reports share.
///
/// See the [example of the crate](crate).
#[derive(Clone)]
pub struct ShaderModule(Arc<(Module<'static>, DebugName)>);

impl ShaderModule {
    /// Reads a binary module. It is validated when a pipeline is made of it.
    ///
    /// # Errors
    ///
    /// If it is malformed.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let module = Module::parse(bytes).and_then(|module| Module::from_words(module.words().to_vec()));
        module.map(Self::from).map_err(|diagnostics| DeviceError::Module(None, diagnostics))
    }

    /// The module, which the places in reports are about.
    pub fn module(&self) -> &Module<'static> {
        &self.0.0
    }

    /// What reports call it.
    pub fn name(&self) -> &DebugName {
        &self.0.1
    }
}

impl From<Module<'static>> for ShaderModule {
    fn from(module: Module<'static>) -> Self {
        Self(Arc::new((module, DebugName::default())))
    }
}

/// Two are equal if they are handles to the same one.
impl PartialEq for ShaderModule {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for ShaderModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ShaderModule").field("name", self.name()).finish_non_exhaustive()
    }
}

/// One entry point of a pipeline.
#[derive(Debug)]
pub(crate) struct Stage {
    pub module: ShaderModule,
    pub program: Program,
}

impl Stage {
    fn new(module: &ShaderModule, options: &Options, model: ExecutionModel) -> Result<Self> {
        let mut options = options.clone();
        options.stage = Some(model);
        let program = module.module().prepare(&options).map_err(|error| DeviceError::of(module, error))?;
        require!(program.stage() == model, "the entry point is a `{}` shader, not a `{model}` one", program.stage());
        Ok(Self { module: module.clone(), program })
    }
}

/// A compute shader, or a vertex shader with or without a fragment shader. Any threads may use it at once.
///
/// Each shader has its own [`Options`], which name its entry point and say what is checked.
///
/// See the [example of the crate](crate).
#[derive(Clone, Debug)]
pub struct Pipeline(Arc<Stages>);

#[derive(Debug)]
struct Stages {
    /// The compute or the vertex shader.
    first: Stage,
    fragment: Option<Stage>,
    name: DebugName,
}

impl Pipeline {
    /// Validates and prepares a compute shader.
    ///
    /// # Errors
    ///
    /// If the module is invalid, needs what the executor lacks, or has no such entry point.
    pub fn compute(module: &ShaderModule, options: &Options) -> Result<Self> {
        let first = Stage::new(module, options, ExecutionModel::GLCompute)?;
        Ok(Self(Arc::new(Stages { first, fragment: None, name: DebugName::default() })))
    }

    /// As [`compute`](Self::compute), for the shaders of a draw. Without a fragment shader it draws no colours.
    ///
    /// Geometry, tessellation and mesh shaders are refused by name.
    pub fn graphics(vertex: (&ShaderModule, &Options), fragment: Option<(&ShaderModule, &Options)>) -> Result<Self> {
        let first = Stage::new(vertex.0, vertex.1, ExecutionModel::Vertex)?;
        let fragment = fragment.map(|(module, options)| Stage::new(module, options, ExecutionModel::Fragment));
        Ok(Self(Arc::new(Stages { first, fragment: fragment.transpose()?, name: DebugName::default() })))
    }

    /// What reports call it.
    pub fn name(&self) -> &DebugName {
        &self.0.name
    }

    /// How its compute or vertex shader runs.
    pub fn options(&self) -> &Options {
        self.0.first.program.options()
    }

    /// Each of its shaders with its module.
    pub fn shaders(&self) -> impl Iterator<Item = (&ShaderModule, &Program)> {
        [&self.0.first].into_iter().chain(&self.0.fragment).map(|stage| (&stage.module, &stage.program))
    }

    /// Its first shader, which must be of this `model`.
    pub(crate) fn first(&self, model: ExecutionModel) -> Result<&Stage> {
        let own = self.0.first.program.stage();
        require!(own == model, "the pipeline starts with a `{own}` shader, and the command needs a `{model}` one");
        Ok(&self.0.first)
    }

    pub(crate) fn fragment(&self) -> Option<&Stage> {
        self.0.fragment.as_ref()
    }
}
