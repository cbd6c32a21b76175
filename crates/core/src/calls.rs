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
    routes: Vec<Option<Route>>,
    order: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Route {
    tag: u32,
    /// The caller and the position of its call, unless this is a root.
    from: Option<(u32, u32)>,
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
        let step = |function: usize| self.routes.get(function).copied().flatten()?.from;
        std::iter::successors(step(function), move |&(caller, _)| step(caller as usize)).map(|(_, call)| call)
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
            visit(&mut reach, id, Route { tag: tag as u32, from: None });
        }
        let mut next = 0;
        while let Some(&caller) = reach.order.get(next) {
            let tag = reach.root(caller).unwrap_or_default() as u32;
            for call in self.calls(&self.functions[caller]) {
                visit(&mut reach, call.callee, Route { tag, from: Some((caller as u32, call.inst)) });
            }
            next += 1;
        }
        reach
    }

    /// Calls `visit` with each set of functions that call one another in a cycle, or with a lone function, callees
    /// before their callers. A summary of each function can thus be built from those of its callees in one pass.
    pub fn for_each_call_group(&self, mut visit: impl FnMut(&[usize])) {
        // Tarjan's algorithm, with explicit stacks because calls nest deeper than ours does.
        const UNSEEN: usize = 0;
        const DONE: usize = usize::MAX;
        let mut lowest = vec![UNSEEN; self.functions.len()];
        let (mut open, mut path) = (Vec::new(), Vec::new());
        for root in 0..self.functions.len() {
            let mut entering = (lowest[root] == UNSEEN).then_some(root);
            loop {
                if let Some(function) = entering.take() {
                    open.push(function);
                    lowest[function] = open.len();
                    path.push((function, open.len(), self.calls(&self.functions[function]).iter()));
                }
                let Some((function, depth, calls)) = path.last_mut() else { break };
                let (function, depth) = (*function, *depth);
                match calls.next().map(|call| self.function_index(call.callee)) {
                    Some(Some(callee)) if lowest[callee] == UNSEEN => entering = Some(callee),
                    Some(Some(callee)) => lowest[function] = lowest[function].min(lowest[callee]),
                    Some(None) => {}
                    None => {
                        path.pop();
                        if lowest[function] == depth {
                            visit(&open[depth - 1..]);
                            open.drain(depth - 1..).for_each(|member| lowest[member] = DONE);
                        } else if let Some(&(caller, ..)) = path.last() {
                            lowest[caller] = lowest[caller].min(lowest[function]);
                        }
                    }
                }
            }
        }
    }
}
