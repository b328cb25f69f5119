//! A value for every address, in a form that is cheap to copy.

use std::ops::{Index, IndexMut};

const PAGE: usize = 256;

/// Only the pages that have been written take memory, since a search keeps many machines.
#[derive(Clone)]
pub(crate) struct AddressTable<T> {
    pages: [Option<Box<[T; PAGE]>>; PAGE],
    blank: T,
}

impl<T: Copy> AddressTable<T> {
    pub fn filled(blank: T) -> Self {
        Self { pages: [const { None }; PAGE], blank }
    }

    pub fn bytes(&self) -> usize {
        self.pages.iter().flatten().count() * size_of::<[T; PAGE]>()
    }

    #[cold]
    #[inline(never)]
    fn new_page(blank: T) -> Box<[T; PAGE]> {
        Box::new([blank; PAGE])
    }
}

impl<T: Copy + Default> Default for AddressTable<T> {
    fn default() -> Self {
        Self::filled(T::default())
    }
}

impl<T> Index<usize> for AddressTable<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, address: usize) -> &T {
        self.pages[address / PAGE % PAGE].as_ref().map_or(&self.blank, |page| &page[address % PAGE])
    }
}

impl<T: Copy> IndexMut<usize> for AddressTable<T> {
    #[inline(always)]
    fn index_mut(&mut self, address: usize) -> &mut T {
        let page = &mut self.pages[address / PAGE % PAGE];
        &mut page.get_or_insert_with(|| Self::new_page(self.blank))[address % PAGE]
    }
}
