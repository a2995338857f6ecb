//! A hint to the kernel's paging.
#![allow(unsafe_code)]

/// Asks that a large buffer get huge pages where it is first written. A tick misses the cache of
/// addresses far less in those. Only Linux is asked, and it may refuse.
pub fn ask_for<T>(start: *const T, capacity: usize) {
    /// Two huge pages, so that one surely fits.
    const BYTES_MIN: usize = 4 << 20;
    let bytes = capacity * size_of::<T>();
    if bytes < BYTES_MIN {
        return;
    }
    cfg_select! {
        target_os = "linux" => {
            // SAFETY: neither call reads or writes the process's memory, whatever the range.
            unsafe {
                // From the start of the page, so that the allocator's mapping stays in one piece.
                let before = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
                let page = start.wrapping_byte_sub(before).cast_mut().cast();
                libc::madvise(page, before + bytes, libc::MADV_HUGEPAGE);
            }
        }
        _ => { _ = start; }
    }
}
