//! Large workspaces on huge pages. On small ones, first touching the matrices of 1,400 rows takes
//! as long as factoring and inverting them.

/// `count` copies of `zero`, whose memory is not touched until it is used.
pub fn zeros<T: Clone>(zero: T, count: usize) -> Vec<T> {
    let values = vec![zero; count];
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(&values);
    values
}

#[cfg(target_os = "linux")]
fn ask_for_huge_pages<T>(values: &[T]) {
    const HUGE_PAGE: usize = 2 << 20;
    // Past this the arithmetic dominates, and small pages leave the unused triangles unmapped.
    const LARGEST: usize = 64 << 20;
    let (start, bytes) = (values.as_ptr().cast::<u8>(), size_of_val(values));
    let skipped = start.align_offset(HUGE_PAGE);
    if skipped.saturating_add(HUGE_PAGE) <= bytes && bytes <= LARGEST {
        let (first, length) =
            (start.wrapping_add(skipped), (bytes - skipped) / HUGE_PAGE * HUGE_PAGE);
        // SAFETY: the range lies within `values`, and this advice never changes what memory holds.
        unsafe { libc::madvise(first.cast_mut().cast(), length, libc::MADV_HUGEPAGE) };
    }
}
