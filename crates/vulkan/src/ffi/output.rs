//! The places to which a call writes its results. The program need not have initialised them.

use super::{links, required};
use crate::failure::Result;
use crate::generated::tables::FEATURE_STRUCTS;
use ash::vk::{self, TaggedStructure};
use spirvkit_profile::Feature;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// An array for results.
pub(crate) type Room<T> = [MaybeUninit<T>];

/// # Safety
///
/// `pointer` is null, or can be written.
pub(crate) unsafe fn put<T>(pointer: *mut T, value: T) -> Result {
    // SAFETY: The caller vouches for it.
    required(unsafe { pointer.cast::<MaybeUninit<T>>().as_mut() })?.write(value);
    Ok(())
}

/// # Safety
///
/// Unless it is null, `pointer` points to room for `count` elements, which nothing else uses during `'a`.
pub(crate) unsafe fn room<'a, T>(pointer: *mut T, count: impl TryInto<usize>) -> Result<&'a mut Room<T>> {
    let Ok(count @ 1..) = count.try_into() else { return Ok(&mut []) };
    let pointer = required(Some(pointer).filter(|pointer| !pointer.is_null()))?;
    // SAFETY: The caller vouches for it.
    Ok(unsafe { std::slice::from_raw_parts_mut(pointer.cast(), count) })
}

/// A struct for results, with those in its chain.
pub(crate) struct Output<'a>(*mut vk::BaseOutStructure<'a>, PhantomData<&'a mut ()>);

impl Output<'_> {
    /// # Safety
    ///
    /// `first` is null or starts a well-formed chain, which can be written and outlasts the result.
    pub(crate) unsafe fn new<T: TaggedStructure>(first: *mut T) -> Self {
        Self(first.cast(), PhantomData)
    }

    /// Lets `job` fill in the struct of the type `T`, if there is one. Whatever it does, the chain stays as it is.
    pub(crate) fn fill<T: TaggedStructure>(&mut self, job: impl FnOnce(&mut T)) {
        // SAFETY: `new` has demanded such a chain.
        let Some((_, link)) = unsafe { links(self.0) }.find(|&(tag, _)| tag == T::STRUCTURE_TYPE) else { return };
        // SAFETY: The tag says that it is a `T`, whose members are numbers and pointers that take any bits.
        unsafe {
            let header = link.read();
            job(&mut *link.cast());
            link.write(header);
        }
    }

    /// The struct of the features of Vulkan 1.0.
    pub(crate) fn core_features(has: impl Fn(Feature) -> bool) -> vk::PhysicalDeviceFeatures {
        let mut head = vk::PhysicalDeviceFeatures2::default();
        // SAFETY: It is a chain of one struct, which outlasts the call.
        unsafe { Output::new(&raw mut head) }.fill_features(has);
        head.features
    }

    /// Fills in every struct of features that the driver knows.
    pub(crate) fn fill_features(&mut self, has: impl Fn(Feature) -> bool) {
        // SAFETY: `new` has demanded such a chain.
        for (feature, switch) in unsafe { feature_switches(self.0) } {
            // SAFETY: It lies within a struct of the chain.
            unsafe { switch.write(has(feature).into()) };
        }
    }
}

/// Each feature in a chain, with the address of its Boolean.
///
/// # Safety
///
/// As for [`links`].
pub(super) unsafe fn feature_switches(
    first: *mut vk::BaseOutStructure,
) -> impl Iterator<Item = (Feature, *mut vk::Bool32)> {
    // SAFETY: The caller vouches for it.
    unsafe { links(first) }.flat_map(|(tag, link)| {
        let features = FEATURE_STRUCTS.iter().find(|(own, _)| *own == tag).map_or(&[][..], |(_, features)| features);
        // A struct of features is its header and then a Boolean for each.
        let switches = link.wrapping_add(1).cast::<vk::Bool32>();
        features.iter().enumerate().map(move |(index, &feature)| (feature, switches.wrapping_add(index)))
    })
}

/// A question for a list: first for its length, and then for as many of its items as there is room for.
pub(crate) struct Listing<'a, T, Count = u32> {
    count: &'a mut MaybeUninit<Count>,
    room: Option<&'a mut Room<T>>,
}

impl<T, Count: Copy + Default + TryInto<usize> + TryFrom<usize>> Listing<'_, T, Count> {
    /// # Safety
    ///
    /// `count` can be written. Unless `items` is null, it holds the length of that array, whose structs have their
    /// headers if they are tagged. Both outlast the result.
    pub(crate) unsafe fn new(count: *mut Count, items: *mut T) -> Result<Self> {
        // SAFETY: The caller vouches for both.
        unsafe {
            let count = required(count.cast::<MaybeUninit<Count>>().as_mut())?;
            let room = if items.is_null() { None } else { Some(room(items, count.assume_init())?) };
            Ok(Self { count, room })
        }
    }

    /// How many items the program has room for, unless it only asks how many there are.
    pub(crate) fn capacity(&self) -> Option<usize> {
        self.room.as_ref().map(|room| room.len())
    }

    fn answer<I>(self, items: &[I], write: impl Fn(&mut MaybeUninit<T>, &I)) -> Result {
        let count = self.capacity().unwrap_or(usize::MAX).min(items.len());
        self.room.into_iter().flatten().zip(items).for_each(|(place, item)| write(place, item));
        self.count.write(count.try_into().unwrap_or_default());
        if count < items.len() { Err(vk::Result::INCOMPLETE.into()) } else { Ok(()) }
    }

    /// Answers with plain `items`.
    pub(crate) fn give(self, items: &[T]) -> Result
    where
        T: Copy,
    {
        self.answer(items, |place, &item| _ = place.write(item))
    }

    /// Answers with tagged `items`, and leaves the program's chains as they are.
    pub(crate) fn give_tagged(self, items: &[T]) -> Result
    where
        T: Copy + TaggedStructure,
    {
        self.answer(items, |place, &item| {
            let start = place.as_mut_ptr().cast::<vk::BaseOutStructure>();
            // SAFETY: `new` has demanded the header.
            unsafe {
                let header = start.read();
                start.cast::<T>().write(item);
                start.write(header);
            }
        })
    }
}
