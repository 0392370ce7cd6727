//! The private thread pool. Rayon's iterators must only run inside [`install`].
//!
//! Split work into pieces that do not depend on the number of threads, and add their results in
//! order: then a seed gives one result on any number of cores.

use std::sync::{Arc, LazyLock};

use arc_swap::ArcSwapOption;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Multiply-adds below which waking another thread costs more than it saves.
pub const WORTH_THREADS: usize = 1_000_000;

struct Pool {
    process: u32,
    threads: Arc<ThreadPool>,
}

// Not a mutex: one held by another thread during a fork would stay locked in the child.
static POOL: ArcSwapOption<Pool> = ArcSwapOption::const_empty();

static DEFAULT_THREADS: LazyLock<usize> = LazyLock::new(|| {
    let asked = std::env::var("OMP_NUM_THREADS").ok();
    let asked = asked.and_then(|list| list.split(',').next()?.trim().parse().ok());
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    asked.filter(|&count| count > 0).unwrap_or_else(cores)
});

/// Replaces the pool with one of `count` threads, or of the default number for 0.
pub fn set_threads(count: usize) -> Arc<ThreadPool> {
    let threads = ThreadPoolBuilder::new()
        .num_threads(if count == 0 { *DEFAULT_THREADS } else { count })
        .thread_name(|index| format!("softcore-{index}"))
        .build()
        .map(Arc::new)
        .expect("the system refused to start threads");
    let process = std::process::id();
    let old = POOL.swap(Some(Arc::new(Pool { process, threads: threads.clone() })));
    // A forked child has none of its parent's threads, so it must not try to stop them.
    std::mem::forget(old.filter(|old| old.process != process));
    threads
}

/// This process's pool.
pub fn pool() -> Arc<ThreadPool> {
    match &*POOL.load() {
        Some(pool) if pool.process == std::process::id() => pool.threads.clone(),
        inherited => set_threads(inherited.as_ref().map_or(0, |p| p.threads.current_num_threads())),
    }
}

pub fn threads() -> usize {
    match rayon::current_thread_index() {
        Some(_) => rayon::current_num_threads(),
        None => pool().current_num_threads(),
    }
}

/// Runs `job` where rayon's iterators use the private pool.
pub fn install<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    if rayon::current_thread_index().is_some() { job() } else { pool().install(job) }
}

/// Whether a job of about `work` multiply-adds should be shared out.
pub fn pays(work: usize) -> bool {
    work >= WORTH_THREADS && threads() > 1
}

/// Calls `job(index, chunk)` on each `length` items of `items`; `work` is that of all calls.
pub fn for_each_chunk<T: Send>(
    items: &mut [T],
    length: usize,
    work: usize,
    job: impl Fn(usize, &mut [T]) + Sync,
) {
    let (length, job) = (length.max(1), |(index, chunk)| job(index, chunk));
    if pays(work) {
        // Left alone, rayon cuts a few long runs, and a triangle's first holds most of its work.
        let longest_run = (items.len() / length / (16 * threads())).max(1);
        install(|| {
            items.par_chunks_mut(length).with_max_len(longest_run).enumerate().for_each(job)
        });
    } else {
        items.chunks_mut(length).enumerate().for_each(job);
    }
}

/// `job(0)`, …, `job(count − 1)` in order; `work` is that of all calls.
pub fn map<T: Send>(count: usize, work: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    if pays(work) {
        install(|| (0..count).into_par_iter().with_max_len(1).map(&job).collect())
    } else {
        (0..count).map(job).collect()
    }
}
