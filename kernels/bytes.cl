// Four bytes at a time.

// Bytes 0 and 2 of a word.
#define EVEN_BYTES 0x00ff00ffu

#ifndef __has_builtin
#define __has_builtin(name) 0
#endif

// `sum` plus the absolute differences of four bytes.
INLINE uint add_differences(uint sum, uint a, uint b) {
#if NVIDIA
    asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
#elif defined(__AMDGCN__) && __has_builtin(__builtin_amdgcn_sad_u8)
    return __builtin_amdgcn_sad_u8(a, b, sum);
#else
    uchar4 apart = abs_diff(as_uchar4(a), as_uchar4(b));
    return sum + apart.x + apart.y + apart.z + apart.w;
#endif
}

// The word that starts `bits`, at most 31, into `low` and goes on in `high`.
INLINE uint straddle(uint low, uint high, uint bits) {
#if NVIDIA
    uint word;
    asm("shf.r.clamp.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(bits));
    return word;
#else
    return low >> bits | (high << 1) << (31 - bits);
#endif
}
