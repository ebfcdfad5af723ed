//! Copies to memory that this core will not read soon.

#![allow(unsafe_code)]

/// Like `copy_from_slice`, but without first reading the target into the cache. That nearly
/// doubles the frames that a stream can send to a GPU.
///
/// # Panics
/// The lengths differ.
pub fn copy_uncached(target: &mut [u8], source: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    if target.len() >= 1024 && target.as_ptr().addr().is_multiple_of(16) {
        use std::arch::x86_64::{
            _MM_HINT_T1, _mm_loadu_si128, _mm_prefetch, _mm_sfence, _mm_stream_si128,
        };
        let ((lines, rest), (given, last)) =
            (target.as_chunks_mut::<64>(), source.as_chunks::<64>());
        assert_eq!(lines.len(), given.len());
        // SAFETY: Every x86-64 has SSE2, and a prefetch may name any address. Loads and stores stay
        // inside their lines, the target is aligned, and the fence comes before any other use of it.
        unsafe {
            for (to, from) in lines.iter_mut().zip(given) {
                // The processor's own prefetcher stops at the end of each page.
                _mm_prefetch::<_MM_HINT_T1>(from.as_ptr().wrapping_add(4096).cast());
                for at in [0, 16, 32, 48] {
                    let bytes = _mm_loadu_si128(from.as_ptr().add(at).cast());
                    _mm_stream_si128(to.as_mut_ptr().add(at).cast(), bytes);
                }
            }
            _mm_sfence();
        }
        return rest.copy_from_slice(last);
    }
    target.copy_from_slice(source);
}
