//! Names and decorations, with groups resolved.

use crate::{Error, Graph, Node, NodeKey, Parameters, Use};
use spirvkit_core::Section;
use spirvkit_core::grammar::{Decoration, LinkageType, Op, word};
use std::collections::BTreeSet;

/// How many words the decorations that groups apply may take once they are written out, beyond the module's own size.
pub(crate) const GROUP_ALLOWANCE: usize = 4_000_000;

/// One decoration on a node, or on one of its members.
///
/// See the [example of `Node`](crate::Node).
#[derive(Clone, Copy, Debug)]
pub struct NodeDecoration<'g> {
    /// Which decoration it is.
    pub kind: Decoration,
    /// The member that it is on, if it is on one.
    pub member: Option<u32>,
    /// Its parameters.
    pub parameters: Parameters<'g>,
    /// The instruction that states it. If it comes through a group, that instruction is on the group.
    pub node: Node<'g>,
}

impl<'g> NodeDecoration<'g> {
    /// The decoration that `node` states, if it states one.
    pub fn stated_by(node: Node<'g>) -> Option<Self> {
        let (member, kind_word) = match node.op() {
            Op::Decorate | Op::DecorateId | Op::DecorateString => (None, word::Decorate::DECORATION),
            Op::MemberDecorate | Op::MemberDecorateIdEXT | Op::MemberDecorateString => {
                (Some(node.word(word::MemberDecorate::MEMBER)), word::MemberDecorate::DECORATION)
            }
            _ => return None,
        };
        let parameters = Parameters::of(node, kind_word + 1);
        Some(Self { kind: Decoration(node.word(kind_word)), member, parameters, node })
    }

    /// The first word of its parameters, or zero if it has none.
    pub fn value(&self) -> u32 {
        self.parameters.words().first().copied().unwrap_or(0)
    }
}

/// The `OpDecorationGroup` that `application` applies.
pub(crate) fn group_of(application: Node<'_>) -> Node<'_> {
    application.input(word::GroupDecorate::DECORATION_GROUP)
}

/// The decorations that one target gets from a group. There are none unless the user applies a group.
fn through_group(Use { user, word }: Use<'_>) -> impl Iterator<Item = NodeDecoration<'_>> + Clone {
    let member = (user.op() == Op::GroupMemberDecorate).then(|| user.word(word + 1));
    let stated = user.op().applies_group().then(|| group_of(user).annotations()).into_iter().flatten();
    stated.filter_map(move |stated| Some(NodeDecoration { member, ..NodeDecoration::stated_by(stated.user)? }))
}

impl<'g> Node<'g> {
    /// Where instructions that only describe it name it: names, decorations, the applications of groups and
    /// `OpTypeForwardPointer`. They do not count as [`uses`](Self::uses), and are removed with it.
    #[inline]
    pub fn annotations(self) -> impl Iterator<Item = Use<'g>> + Clone {
        self.graph.uses_from(self.graph.slots[self.id()].annotations)
    }

    /// Its decorations and those of its members, whether direct or from a group.
    pub fn decorations(self) -> impl Iterator<Item = NodeDecoration<'g>> + Clone {
        self.annotations()
            .flat_map(|found| NodeDecoration::stated_by(found.user).into_iter().chain(through_group(found)))
    }

    /// The first decoration of this kind on the node itself.
    pub fn decoration(self, kind: Decoration) -> Option<NodeDecoration<'g>> {
        self.decorations().find(|decorated| (decorated.kind, decorated.member) == (kind, None))
    }

    /// The first decoration of this kind on one of its members.
    pub fn member_decoration(self, member: u32, kind: Decoration) -> Option<NodeDecoration<'g>> {
        self.decorations().find(|decorated| (decorated.kind, decorated.member) == (kind, Some(member)))
    }

    /// The symbol that it exports or imports, and which it does.
    pub fn linkage(self) -> Option<(&'g [u8], LinkageType)> {
        let parameters = self.decoration(Decoration::LinkageAttributes)?.parameters;
        Some((parameters.string(), LinkageType(*parameters.words().last()?)))
    }

    /// The first name that `OpName` gives it. It need not be UTF-8.
    pub fn name(self) -> Option<&'g [u8]> {
        self.annotations().find(|found| found.user.op() == Op::Name).map(|found| found.user.string(word::Name::NAME))
    }

    /// The first name that `OpMemberName` gives one of its members.
    pub fn member_name(self, member: u32) -> Option<&'g [u8]> {
        let mut users = self.annotations().map(|found| found.user);
        let naming = users.find(|user| user.op() == Op::MemberName && user.word(word::MemberName::MEMBER) == member)?;
        Some(naming.string(word::MemberName::NAME))
    }
}

impl Graph {
    /// Fails if groups multiply out to so much that reading every node's decorations would not take linear time.
    pub(crate) fn check_groups(&self) -> Result<(), Error> {
        let mut left = GROUP_ALLOWANCE + self.words.len();
        for application in self.nodes().filter(|node| node.op().applies_group()) {
            for found in group_of(application).annotations() {
                let words = found.user.words().len() * (application.inputs().len() - 1).max(1);
                left = left.checked_sub(words).ok_or(Error::GroupsTooLarge)?;
            }
        }
        Ok(())
    }

    /// Takes the decorations that `unwanted` picks off a node and its members. Others in the same group keep theirs.
    /// To add one, call [`decorate`](spirvkit_build::Shorthands::decorate).
    ///
    /// # Errors
    ///
    /// As [`ungroup`](Self::ungroup).
    pub fn undecorate(&mut self, key: NodeKey, unwanted: impl Fn(&NodeDecoration<'_>) -> bool) -> Result<(), Error> {
        if self.node(key).annotations().flat_map(through_group).any(|decorated| unwanted(&decorated)) {
            self.ungroup(key)?;
        }
        let keys: Vec<NodeKey> = self.node(key).decorations().filter(unwanted).map(|found| found.node.key).collect();
        self.remove_all(keys)
    }

    /// Gives a node directly the decorations that it has through groups, and takes it out of those.
    ///
    /// Validators accept two things only through a group, and these are dropped: a decoration that the node already
    /// has, and the hint `Constant` on what is not a variable.
    ///
    /// # Errors
    ///
    /// If the module or an instruction would grow too large.
    pub fn ungroup(&mut self, key: NodeKey) -> Result<(), Error> {
        let node = self.node(key);
        // The opcode and the operands of the instruction that would state `decorated` directly.
        let direct = |decorated: NodeDecoration<'_>| {
            let op = match (decorated.member, decorated.node.op()) {
                (None, op) => op,
                (Some(_), Op::DecorateId) => Op::MemberDecorateIdEXT,
                (Some(_), Op::DecorateString) => Op::MemberDecorateString,
                (Some(_), _) => Op::MemberDecorate,
            };
            let place = [node.id().0].into_iter().chain(decorated.member).chain([decorated.kind.0]);
            (op, place.chain(decorated.parameters.words().iter().copied()).collect::<Vec<u32>>())
        };
        let stated = node.annotations().filter_map(|found| NodeDecoration::stated_by(found.user));
        let mut present: BTreeSet<_> = stated.map(direct).collect();
        let is_allowed =
            |decorated: &NodeDecoration<'_>| decorated.kind != Decoration::Constant || node.op().is_variable();
        let grouped = node.annotations().flat_map(through_group).filter(is_allowed).map(direct);
        let decorations: Vec<_> = grouped.filter(|decoration| present.insert(decoration.clone())).collect();
        self.leave_groups(key);
        decorations.iter().try_for_each(|(op, words)| self.at_end_of(Section::Annotations).raw(*op, words).map(drop))
    }

    /// Takes a node out of every instruction that applies a group, and removes those that are left with no target.
    pub(crate) fn leave_groups(&mut self, key: NodeKey) {
        let applications = self.node(key).annotations().filter(|found| found.user.op().applies_group());
        let mut places: Vec<(NodeKey, usize)> = applications.map(|found| (found.user.key, found.word)).collect();
        // The last target takes the place of the one that goes, so the later ones must go first.
        places.sort_unstable();
        for (application, word) in places.into_iter().rev() {
            self.remove_target(application, word);
        }
    }

    /// Removes the target at `word` of an instruction that applies a group, by moving its last target there.
    fn remove_target(&mut self, application: NodeKey, word: usize) {
        use word::GroupDecorate::TARGETS;
        let node = self.node(application);
        let record = *node.record();
        let start = record.start as usize;
        // `OpGroupMemberDecorate` has a member after each id.
        let words_per_target = if node.op() == Op::GroupDecorate { 1 } else { 2 };
        let last_word = node.words().len() - words_per_target;
        let shortened = word::first(node.op(), last_word);
        // The first edge is that to the group.
        let edge = record.first_edge + 1 + ((word - TARGETS) / words_per_target) as u32;
        debug_assert_eq!(self.position_of(edge), start + word);

        self.redirect(edge, node.input(last_word).id());
        self.words.copy_within(start + last_word..start + last_word + words_per_target, start + word);
        self.unlink(record.edges().end - 1);
        self.words[start] = shortened;
        self.record_mut(application).edge_count -= 1;
        if last_word == TARGETS {
            self.erase(application);
        }
    }
}
