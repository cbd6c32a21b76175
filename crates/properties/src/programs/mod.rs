//! Generates random compute shaders that are valid and have no undefined behaviour, as Csmith does for C.
//!
//! Code is written from the top down and directed by types: a statement asks for a value of some type, which asks for
//! its operands. Whatever could be undefined is guarded, and values are hashed into a buffer along the way. Each seed
//! uses only some of the [`Feature`]s, which finds more faults than using all at once (Groce et al., "Swarm Testing").
//!
//! A program is valid for Vulkan 1.3, and its entry point is `main`. It takes any contents of its buffers and any values
//! of its specialisation constants. The run-time arrays at bindings 1 and 3 need an element for each invocation.
//!
//! | Module | Writes |
//! |---|---|
//! | `types`, `constants`, `globals` | The declarations |
//! | `scope`, `places` | What code may use at each point, phis, and accesses to variables |
//! | `expressions`, `integers`, `floats`, `composites` | Values |
//! | `statements`, `selections`, `loops`, `functions` | Effects and control flow |
//! | `parallel` | Barriers, atomics and subgroup operations |
//! | `debug` | Debug information |

mod composites;
mod constants;
mod debug;
mod expressions;
mod floats;
mod functions;
mod globals;
mod integers;
mod loops;
mod parallel;
mod places;
mod scope;
mod selections;
mod statements;
mod types;

use fastrand::Rng;
use spirvkit::build::*;
use std::collections::HashMap;

/// The words of the program for `seed`.
pub fn generate(seed: u64, options: &Options) -> Vec<u32> {
    let mut generator = Generator::new(seed, options);
    generator.declare_types();
    generator.declare_globals();
    generator.define_functions(options.statements);
    let is_main_first = generator.chance(50);
    let words = generator.b.finish().expect("the generator uses the builder correctly");
    debug::keep_only(options.debug_info, &words, is_main_first)
}

/// What kind of program to generate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// About how many statements it has, each of some thirty instructions; 40 by default.
    pub statements: u32,
    /// Whose code it resembles. By default the seed chooses.
    pub style: Option<Style>,
    /// Its debug information, which changes neither the code nor its ids. By default it has none.
    pub debug_info: DebugInfo,
    /// What it never uses.
    pub without: Vec<Feature>,
}

impl Default for Options {
    fn default() -> Self {
        Self { statements: 40, style: None, debug_info: DebugInfo::None, without: Vec::new() }
    }
}

/// The front end whose unoptimised code a program resembles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Every variable is in memory, arguments are copied through pointers, and a loop tests in a block of its own.
    Glslang,
    /// Likewise, with a wrapper around `main`, temporaries in place of phis, and whole composites loaded and stored.
    Dxc,
    /// Values and variables side by side, with `switch` and `while (true)` as regions to break out of.
    Slang,
    /// Nearly everything is in SSA form already.
    Ssa,
}

/// The debug information of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugInfo {
    /// None.
    None,
    /// `OpLine` and `OpNoLine`.
    Lines,
    /// `NonSemantic.Shader.DebugInfo.100`, with types, scopes, lines, `DebugDeclare` and `DebugValue`.
    Shader,
}

/// Something that only some programs use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// Floats and matrices.
    Floats,
    /// Functions of floats whose last bits differ between devices, such as `Sin`, `Dot` and matrix products.
    InexactFloats,
    /// Numbers of 8, 16 and 64 bits.
    OtherWidths,
    /// Arrays and structs in the program's own variables.
    Aggregates,
    /// Functions besides `main`.
    Calls,
    /// Loops.
    Loops,
    /// `OpSwitch`.
    Switches,
    /// Specialisation constants.
    SpecConstants,
    /// Two variables or parameters for the same memory, decorated `Aliased`.
    Aliases,
    /// Atomics.
    Atomics,
    /// Barriers, and values that pass between invocations.
    Barriers,
    /// Subgroup operations.
    Subgroups,
    /// Undefined values that are never used.
    Undefined,
    /// Code in blocks that nothing branches to.
    DeadBlocks,
}

/// The percentage of programs that may use each feature.
const FREQUENCIES: [(Feature, u32); 14] = [
    (Feature::Floats, 75),
    (Feature::InexactFloats, 50),
    (Feature::OtherWidths, 40),
    (Feature::Aggregates, 80),
    (Feature::Calls, 80),
    (Feature::Loops, 85),
    (Feature::Switches, 65),
    (Feature::SpecConstants, 50),
    (Feature::Aliases, 40),
    (Feature::Atomics, 35),
    (Feature::Barriers, 25),
    (Feature::Subgroups, 35),
    (Feature::Undefined, 40),
    (Feature::DeadBlocks, 25),
];

/// The state of writing one program. Each module of the generator adds the methods for its topic.
struct Generator {
    b: Builder,
    rng: Rng,
    style: Style,
    features: Vec<Feature>,
    /// The percentage of leaves that are constants. Where it is high, most of the program can be folded.
    constant_leaves: u32,
    types: types::Types,
    globals: globals::Globals,
    functions: Vec<functions::Function>,
    /// The function that is being written.
    current: functions::Current,
    scope: scope::Scope,
    /// The edges into each block that has not begun.
    edges: HashMap<LabelId, Vec<scope::Edge>>,
    /// How many variables have been declared.
    variable_count: u32,
    debug: debug::Debug,
}

impl Generator {
    fn new(seed: u64, options: &Options) -> Self {
        let mut rng = Rng::with_seed(seed);
        let target = [Target::VULKAN_1_1, Target::VULKAN_1_2, Target::VULKAN_1_3][rng.usize(..3)];
        let style = [Style::Glslang, Style::Dxc, Style::Slang, Style::Ssa][rng.usize(..4)];
        let chosen = FREQUENCIES.into_iter().filter(|&(_, percent)| rng.u32(..100) < percent);
        let features = chosen.map(|(feature, _)| feature).filter(|it| !options.without.contains(it)).collect();
        let mut b = Builder::new(target).declare_requirements().fill_interfaces();
        b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        Self {
            debug: debug::Debug::new(&mut b),
            globals: globals::Globals::new(&mut b),
            b,
            style: options.style.unwrap_or(style),
            features,
            constant_leaves: [10, 25, 25, 70][rng.usize(..4)],
            rng,
            types: Default::default(),
            functions: Vec::new(),
            current: Default::default(),
            scope: Default::default(),
            edges: HashMap::new(),
            variable_count: 0,
        }
    }

    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// Whether the module is of SPIR-V 1.4 or later, which can select and copy more.
    fn is_modern(&self) -> bool {
        self.b.target() != Target::VULKAN_1_1
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    /// A chance that depends on the style, in the order glslang, DXC, Slang and SSA.
    fn habit(&mut self, percents: [u32; 4]) -> bool {
        self.chance(percents[self.style as usize])
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }
}
