//! Working on every core, while results come out in order.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::{Mutex, mpsc};
use std::thread;

/// How far the workers may get ahead of a slow item. It bounds the results held in memory.
const LOOKAHEAD: usize = 256;
/// The assembler recurses on nested expressions, and a thread's default stack is small.
const STACK_BYTES: usize = 64 << 20;

/// What the workers hand over.
pub(super) enum Delivery<R, N> {
    Result(R),
    News(N),
}

/// Calls `work` on each item in parallel, and `deliver` on this thread in the items' order. The news
/// that `work` tells on its way is delivered at once.
///
/// These are threads of their own, not rayon's: work on one program may block until another
/// program is built, and a pool that steals work could be holding that very build up.
pub(super) fn in_order<'t, T: Sync, R: Send, N: Send>(
    items: &'t [T],
    work: impl Fn(&T, &(dyn Fn(N) + Sync)) -> R + Sync,
    mut deliver: impl FnMut(Delivery<(&'t T, R), N>),
) {
    let (tickets, queue) = mpsc::channel();
    let (queue, work) = (&Mutex::new(queue), &work);
    let (finished, results) = mpsc::channel();
    thread::scope(move |scope| {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        for finished in vec![finished; cores.min(items.len())] {
            let next = || queue.lock().ok()?.recv().ok();
            let worker = move || {
                let tell = |news| _ = finished.send(Delivery::News(news));
                std::iter::from_fn(next).try_for_each(|index: usize| {
                    finished.send(Delivery::Result((index, work(&items[index], &tell)))).ok()
                })
            };
            let thread = thread::Builder::new().stack_size(STACK_BYTES);
            thread.spawn_scoped(scope, worker).expect("the system can start a thread");
        }
        let mut unissued = 0..items.len();
        let mut issue =
            |count| unissued.by_ref().take(count).try_for_each(|it| tickets.send(it)).ok();
        issue(LOOKAHEAD);
        let mut early = BTreeMap::new();
        for (index, item) in items.iter().enumerate() {
            while !early.contains_key(&index) {
                match results.recv().expect("`work` does not panic") {
                    Delivery::Result((index, result)) => _ = early.insert(index, result),
                    Delivery::News(news) => deliver(Delivery::News(news)),
                }
            }
            issue(1);
            early.remove(&index).into_iter().for_each(|it| deliver(Delivery::Result((item, it))));
        }
    });
}
