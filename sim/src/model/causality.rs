//! Which global accesses happen before each thread.
//!
//! Tracked global accesses are few, so they are numbered and each thread holds the set of those
//! that precede it. Synchronisation takes unions of these sets.

use std::rc::Rc;

use fixedbitset::FixedBitSet;

/// Copy-on-write, because a barrier gives every thread the same set.
#[derive(Clone, Default)]
pub struct AccessSet(Option<Rc<FixedBitSet>>);

impl AccessSet {
    pub fn contains(&self, id: usize) -> bool {
        self.0.as_ref().is_some_and(|set| set.contains(id))
    }

    pub fn insert(&mut self, id: usize) {
        Rc::make_mut(self.0.get_or_insert_default()).grow_and_insert(id);
    }

    pub fn absorb(&mut self, other: &Self) {
        match (&mut self.0, &other.0) {
            (None, _) => self.clone_from(other),
            (Some(ours), Some(theirs)) if !Rc::ptr_eq(ours, theirs) => {
                Rc::make_mut(ours).union_with(theirs);
            }
            _ => {}
        }
    }
}

#[derive(Clone, Default)]
pub struct ThreadView {
    /// The accesses that happen before the thread's next step.
    pub seen: AccessSet,
    /// `seen` at the last fence, which even a relaxed atomic then releases.
    pub fenced: AccessSet,
    /// What relaxed atomics have read, which the next fence acquires.
    pub unacquired: AccessSet,
}

impl ThreadView {
    pub fn fence(&mut self) {
        self.seen.absorb(&std::mem::take(&mut self.unacquired));
        self.fenced = self.seen.clone();
    }
}

/// The views of one block's threads.
pub struct BlockViews {
    threads: usize,
    /// Empty until first used, so that other kernels pay nothing at their barriers.
    views: Vec<ThreadView>,
}

impl BlockViews {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            views: Vec::new(),
        }
    }

    pub fn of(&mut self, thread: u32) -> &mut ThreadView {
        self.views.resize_with(self.threads, ThreadView::default);
        &mut self.views[thread as usize]
    }

    pub fn synchronise(&mut self, threads: impl Iterator<Item = usize> + Clone) {
        if self.views.is_empty() {
            return;
        }
        let mut joined = AccessSet::default();
        threads
            .clone()
            .for_each(|thread| joined.absorb(&self.views[thread].seen));
        threads.for_each(|thread| self.views[thread].seen = joined.clone());
    }
}
