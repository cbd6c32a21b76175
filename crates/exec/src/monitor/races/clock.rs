//! Vector clocks that share their structure.
//!
//! A chain of workgroups that each acquire from the one before would make plain vector clocks quadratic. These are
//! persistent big-endian Patricia trees (Okasaki and Gill, "Fast Mergeable Integer Maps"), and a join stops at
//! subtrees that both sides share, so each link of such a chain costs only the depth of the tree, which is at most 64.

use std::rc::Rc;

enum Node {
    Leaf {
        key: u64,
        time: u64,
    },
    /// Keys that agree with `prefix` above `bit`, and are divided by that.
    Branch {
        prefix: u64,
        bit: u64,
        children: [Rc<Node>; 2],
    },
}

impl Node {
    /// The bits that all its keys share, and the highest bit that they do not; zero for a leaf.
    fn span(&self) -> (u64, u64) {
        match *self {
            Self::Leaf { key, .. } => (key, 0),
            Self::Branch { prefix, bit, .. } => (prefix, bit),
        }
    }
}

/// A time for each of some keys.
#[derive(Clone, Default)]
pub(super) struct Clock(Option<Rc<Node>>);

impl Clock {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The time of `key`, or zero.
    pub(super) fn time(&self, wanted: u64) -> u64 {
        let mut next = self.0.as_ref();
        while let Some(node) = next {
            match &**node {
                &Node::Leaf { key, time } => return if key == wanted { time } else { 0 },
                Node::Branch { bit, children, .. } => next = Some(&children[usize::from(wanted & bit != 0)]),
            }
        }
        0
    }

    /// Makes the time of `key` at least `time`.
    pub(super) fn raise(&mut self, key: u64, time: u64) {
        if self.time(key) < time {
            self.join(&Self(Some(Rc::new(Node::Leaf { key, time }))));
        }
    }

    /// Gives each key the later of its times in the two clocks.
    #[inline]
    pub(super) fn join(&mut self, other: &Self) {
        if let Some(theirs) = &other.0 {
            self.0 = Some(self.0.as_ref().map_or_else(|| theirs.clone(), |own| join(own, theirs)));
        }
    }
}

/// The join of two trees. Where that is one of them, it is the same allocation, so that they stay shared.
fn join(a: &Rc<Node>, b: &Rc<Node>) -> Rc<Node> {
    if Rc::ptr_eq(a, b) {
        return a.clone();
    }
    let (wide, narrow) = if a.span().1 >= b.span().1 { (a, b) } else { (b, a) };
    let ((prefix, bit), (narrow_prefix, narrow_bit)) = (wide.span(), narrow.span());
    let difference = (prefix ^ narrow_prefix) & !(bit | bit.saturating_sub(1));
    if difference != 0 {
        let bit = 1 << difference.ilog2();
        let children = if prefix & bit == 0 { [wide.clone(), narrow.clone()] } else { [narrow.clone(), wide.clone()] };
        return Rc::new(Node::Branch { prefix, bit, children });
    }
    let joined = match (&**wide, &**narrow) {
        (Node::Leaf { time, .. }, Node::Leaf { time: other, .. }) => {
            return if time >= other { wide } else { narrow }.clone();
        }
        (Node::Branch { children, .. }, Node::Branch { children: others, .. }) if narrow_bit == bit => {
            [0, 1].map(|side| join(&children[side], &others[side]))
        }
        (Node::Branch { children, .. }, _) => {
            let (mut joined, side) = (children.clone(), usize::from(narrow_prefix & bit != 0));
            joined[side] = join(&children[side], narrow);
            joined
        }
        (Node::Leaf { .. }, Node::Branch { .. }) => unreachable!("a branch is wider than a leaf"),
    };
    let is_result = |node: &&Rc<Node>| matches!(&***node, Node::Branch { children, .. } if children.iter().zip(&joined).all(|(a, b)| Rc::ptr_eq(a, b)));
    let unchanged = [wide, narrow].into_iter().find(is_result).cloned();
    unchanged.unwrap_or_else(|| Rc::new(Node::Branch { prefix, bit, children: joined }))
}

#[cfg(test)]
mod tests {
    use super::Clock;
    use std::collections::BTreeMap;

    #[test]
    fn joins_agree_with_maps() {
        let mut random = fastrand::Rng::with_seed(1);
        let keys: Vec<u64> = (0..40).map(|_| random.u64(..) >> random.u32(..64)).collect();
        let mut clocks = vec![(Clock::default(), BTreeMap::<u64, u64>::new()); 6];
        for _ in 0..2000 {
            let (mut other, mut other_map) = clocks[random.usize(..6)].clone();
            let (key, time) = (keys[random.usize(..40)], random.u64(..1000));
            other.raise(key, time);
            other_map.insert(key, time.max(other_map.get(&key).copied().unwrap_or(0)));
            let (clock, map) = &mut clocks[random.usize(..6)];
            if random.u32(..3) == 0 {
                (*clock, *map) = Default::default();
                continue;
            }
            clock.join(&other);
            for (key, time) in other_map {
                map.insert(key, time.max(map.get(&key).copied().unwrap_or(0)));
            }
            assert!(keys.iter().all(|key| clock.time(*key) == map.get(key).copied().unwrap_or(0)));
        }
    }
}
