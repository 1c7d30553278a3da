//! Keeps all threads busy to the end of a run. A large build that starts last would leave the others idle.

use std::cmp::Reverse;

use rayon::prelude::*;

/// What `work` makes of each item, in the order of the items. The work starts on the largest.
pub fn largest_first<T: Send + Sync, R: Send>(
    items: impl IntoIterator<Item = T>,
    size: impl Fn(&T) -> usize + Sync,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let items: Vec<T> = items.into_iter().collect();
    if items.len() < 2 {
        return items.into_iter().map(work).collect();
    }

    let sizes: Vec<usize> = items.par_iter().map(&size).collect();
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();

    let mut tasks: Vec<_> = sizes.into_iter().zip(items).zip(&mut results).collect();
    tasks.sort_by_key(|((size, _), _)| Reverse(*size));

    let work = &work;
    rayon::scope_fifo(|scope| {
        for ((_, item), result) in tasks {
            scope.spawn_fifo(move |_| *result = Some(work(item)));
        }
    });
    results.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn the_largest_starts_first_and_the_results_keep_their_order() {
        let started = Mutex::new(Vec::new());
        let work = |size: usize| {
            started.lock().unwrap().push(size);
            size * 10
        };

        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build();
        let results = one_thread
            .unwrap()
            .install(|| largest_first([2, 9, 1, 5], |size| *size, work));

        assert_eq!(results, [20, 90, 10, 50]);
        assert_eq!(*started.lock().unwrap(), [9, 5, 2, 1]);
    }
}
