//! Chooses the instructions for a level.

/// Evaluates `$body` with `$simd` as the widest [`Simd`](super::Simd) of a level, or with `eight` as its [`Sads`](super::Sads).
macro_rules! with_simd {
    ($level:expr, |$simd:ident| $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let wide = $crate::simd::avx512::Avx512::new($level)
            .map(|$simd| $simd.enter(#[inline(always)] || $body));
        #[cfg(not(target_arch = "x86_64"))]
        let wide = None;
        wide.unwrap_or_else(|| $crate::simd::with_simd!(eight $level, |$simd| $body))
    }};
    (eight $level:expr, |$simd:ident| $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let done = $crate::simd::avx2::Avx2::new($level)
            .map(|$simd| $simd.enter(#[inline(always)] || $body));
        #[cfg(not(target_arch = "x86_64"))]
        let (done, _) = (None, $level);
        done.unwrap_or_else(|| {
            #[cfg(not(target_feature = "simd128"))]
            let $simd = $crate::simd::portable::Portable;
            // Every level gets these, since a second version would only lengthen the download.
            #[cfg(target_feature = "simd128")]
            let $simd = $crate::simd::simd128::Simd128;
            $body
        })
    }};
}
pub(crate) use with_simd;
