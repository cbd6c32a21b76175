//! The call graph. Functions are named by their index in [`Module::functions`].

use crate::{Function, Id, Module};

/// An `OpFunctionCall`.
///
/// See the [example of `Reach`](crate::Reach).
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// The position of the instruction.
    pub inst: u32,
    /// What it calls.
    pub callee: Id,
}

/// The functions that some roots reach through calls, with a shortest path to each. From [`Module::reach`].
///
/// ```
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let main = module.entry_points()[0].function;
/// let caller = &module.functions()[module.function_index(main).unwrap()];
/// assert_eq!(module.calls(caller).len(), 3);
/// let tap = module.function_index(module.calls(caller)[0].callee).unwrap();
/// assert_eq!(module.reach([(0, main)]).root(tap), Some(0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// By function, how a breadth-first search first came to it.
    routes: Vec<Option<Route>>,
    order: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Route {
    /// The tag of the root that it starts at.
    tag: u32,
    /// Its last step. A root has none.
    last_call: Option<CallSite>,
}

#[derive(Clone, Copy, Debug)]
struct CallSite {
    caller: u32,
    /// The position of the `OpFunctionCall`.
    inst: u32,
}

impl Reach {
    /// The tag of the nearest root that reaches `function`.
    #[inline]
    pub fn root(&self, function: usize) -> Option<usize> {
        self.routes.get(function).copied().flatten().map(|route| route.tag as usize)
    }

    /// The functions that are reached, roots included, nearest first.
    pub fn functions(&self) -> &[usize] {
        &self.order
    }

    /// The positions of the calls that lead to `function`, from the innermost out to the root's.
    pub fn calls_to(&self, function: usize) -> impl Iterator<Item = u32> {
        let call_to = |function: usize| self.routes.get(function).copied().flatten()?.last_call;
        std::iter::successors(call_to(function), move |call| call_to(call.caller as usize)).map(|call| call.inst)
    }
}

impl Module<'_> {
    /// The calls that `function` makes, in order.
    #[inline]
    pub fn calls(&self, function: &Function) -> &[Call] {
        self.calls.get(function.calls.start as usize..function.calls.end as usize).unwrap_or_default()
    }

    /// Follows calls from `roots`, each a tag of the caller's choosing and a function's id. It takes linear time
    /// however many roots there are.
    pub fn reach(&self, roots: impl IntoIterator<Item = (usize, Id)>) -> Reach {
        let mut reach = Reach { routes: vec![None; self.functions.len()], order: Vec::new() };
        let visit = |reach: &mut Reach, id: Id, route: Route| {
            if let Some(function) = self.function_index(id).filter(|&function| reach.routes[function].is_none()) {
                reach.routes[function] = Some(route);
                reach.order.push(function);
            }
        };
        for (tag, id) in roots {
            visit(&mut reach, id, Route { tag: tag as u32, last_call: None });
        }
        let mut next = 0;
        while let Some(&caller) = reach.order.get(next) {
            let tag = reach.root(caller).unwrap_or_default() as u32;
            for call in self.calls(&self.functions[caller]) {
                visit(
                    &mut reach,
                    call.callee,
                    Route { tag, last_call: Some(CallSite { caller: caller as u32, inst: call.inst }) },
                );
            }
            next += 1;
        }
        reach
    }

    /// Calls `visit` with each set of functions that call one another in a cycle, or with a lone function, callees
    /// before their callers. A summary of each function can thus be built from those of its callees in one pass.
    ///
    /// This is Tarjan's algorithm for strongly connected components, with an explicit stack because calls can nest
    /// deeper than the machine's stack.
    pub fn for_each_call_group(&self, mut visit: impl FnMut(&[usize])) {
        const UNSEEN: usize = 0;
        const DONE: usize = usize::MAX;
        // The functions that have been entered and are in no group yet. A function's rank is its position here plus 1.
        let mut ungrouped = Vec::new();
        // Tarjan's low link: the least rank of an ungrouped function that each function is known to reach.
        let mut low_link = vec![UNSEEN; self.functions.len()];
        let mut path: Vec<Frame<'_>> = Vec::new();
        for root in 0..self.functions.len() {
            let mut entering = (low_link[root] == UNSEEN).then_some(root);
            loop {
                if let Some(function) = entering.take() {
                    ungrouped.push(function);
                    let rank = ungrouped.len();
                    low_link[function] = rank;
                    path.push(Frame { function, rank, calls_left: self.calls(&self.functions[function]).iter() });
                }
                let Some(&mut Frame { function, rank, ref mut calls_left }) = path.last_mut() else { break };
                if let Some(call) = calls_left.next() {
                    match self.function_index(call.callee) {
                        Some(callee) if low_link[callee] == UNSEEN => entering = Some(callee),
                        Some(callee) => low_link[function] = low_link[function].min(low_link[callee]),
                        None => {}
                    }
                    continue;
                }
                path.pop();
                if low_link[function] == rank {
                    visit(&ungrouped[rank - 1..]);
                    ungrouped.drain(rank - 1..).for_each(|member| low_link[member] = DONE);
                } else if let Some(caller) = path.last() {
                    low_link[caller.function] = low_link[caller.function].min(low_link[function]);
                }
            }
        }
        debug_assert!(ungrouped.is_empty());
    }
}

/// A function on the path of the search in [`Module::for_each_call_group`].
struct Frame<'m> {
    function: usize,
    rank: usize,
    calls_left: std::slice::Iter<'m, Call>,
}
