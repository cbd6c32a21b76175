//! Doubly linked lists through the items of a vector.
//!
//! A list is the index of its first item. That item's `previous` is the last item, whose `next` is [`NONE`].

/// No item. Each vector has a placeholder there.
pub(crate) const NONE: u32 = 0;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Links {
    pub previous: u32,
    pub next: u32,
}

pub(crate) trait Linked {
    fn links(&mut self) -> &mut Links;
}

/// Puts `item` ahead of `before`, or last if that is [`NONE`], and returns the new first item.
#[inline]
#[must_use]
pub(crate) fn insert(items: &mut [impl Linked], first: u32, item: u32, before: u32) -> u32 {
    // The item that will follow gets `item` as its `previous`. At the end of the list, the first item plays that part.
    let previous = match (first, before) {
        (NONE, _) => item,
        (follower, NONE) | (_, follower) => std::mem::replace(&mut items[follower as usize].links().previous, item),
    };
    *items[item as usize].links() = Links { previous, next: before };
    if before == first {
        return item;
    }
    items[previous as usize].links().next = item;
    first
}

/// Makes `item` the new first item. If the list is empty, this writes to the placeholder instead of branching.
#[inline]
pub(crate) fn push_front(items: &mut [impl Linked], first: u32, item: u32) {
    let last = std::mem::replace(&mut items[first as usize].links().previous, item);
    *items[item as usize].links() = Links { previous: if first == NONE { item } else { last }, next: first };
}

/// Takes `item` out, and returns the new first item.
#[inline]
#[must_use]
pub(crate) fn unlink(items: &mut [impl Linked], first: u32, item: u32) -> u32 {
    let Links { previous, next } = std::mem::take(items[item as usize].links());
    if item != first {
        items[previous as usize].links().next = next;
    } else if next == NONE {
        return NONE;
    }
    items[if next == NONE { first } else { next } as usize].links().previous = previous;
    if item == first { next } else { first }
}

/// The items from `first` on, given how to step from one to the next.
#[inline]
pub(crate) fn walk(first: u32, next: impl Fn(u32) -> u32 + Clone) -> impl Iterator<Item = u32> + Clone {
    let some = |item| (item != NONE).then_some(item);
    std::iter::successors(some(first), move |&item| some(next(item)))
}
