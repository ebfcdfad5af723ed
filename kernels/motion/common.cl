// What all motion kernels share: their parameters, reading past a plane's edges, and vectors.
//
// The structures are those of `macroblock_core::motion::launch`, which also sets the constants.

#define INLINE static inline __attribute__((always_inline))
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
// For a loop of few rounds, where a compiler's own unrolling costs more than it saves.
#define ROLLED _Pragma("unroll 1")

// Bytes 0 and 2 of a word.
#define EVEN_BYTES 0x00ff00ffu

// For each buffer argument: the first slot of the launch, and the words in a slot.
typedef struct {
    uint first[4];
    uint stride[4];
} Batch;

#define SLOT(buffer, argument) \
    (buffer + (size_t)(batch.first[argument] + get_group_id(2)) * batch.stride[argument])

typedef struct {
    int width, height, pitch, depth;
} Image;

typedef struct {
    int offset, up, first_x, first_y, columns, rows, shift_x, shift_y;
} Array;

// `sum` plus the absolute differences of four bytes.
INLINE uint add_differences(uint sum, uint a, uint b) {
#if NVIDIA
    asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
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

// The row nearest to `y`. Counted in unsigned bytes, its address is one multiply-add.
INLINE global const uint *row_at(global const uint *samples, Image plane, int y) {
    size_t row = (uint)clamp(y, 0, plane.height - 1);
    return (global const uint *)((global const uchar *)samples + row * (uint)(4 * plane.pitch));
}

// Whether `count` words from `index` on lie wholly inside a row of bytes.
INLINE bool is_inside(Image plane, int index, int count) {
    return index >= 0 && index + count <= plane.width >> 2;
}

// Word `index` of a row of bytes that repeats its ends.
INLINE uint edge_word(global const uint *row, Image plane, int index) {
    int last = plane.width - 1;
    uint word = row[clamp(index, 0, last >> 2)];
    int kept = index < 0 ? 0 : clamp(plane.width - 4 * index, 0, 4);
    uint mask = kept == 4 ? ~0u : (1u << 8 * kept) - 1;
    uint edge = (word >> (index < 0 ? 0 : 8 * (last & 3))) & 255;
    return (word & mask) | (edge * 0x01010101u & ~mask);
}

// The sample nearest to `x` in a row of any depth.
INLINE int sample_at(global const uint *row, Image plane, int x) {
    x = clamp(x, 0, plane.width - 1);
    return plane.depth > 8 ? ((global const ushort *)row)[x] : ((global const uchar *)row)[x];
}

INLINE int4 four_samples(global const uint *row, Image plane, int x) {
    return (int4)(sample_at(row, plane, x), sample_at(row, plane, x + 1),
                  sample_at(row, plane, x + 2), sample_at(row, plane, x + 3));
}

INLINE uint pack_bytes(int4 values) {
    return as_uint(convert_uchar4(values));
}

INLINE uint pack_vector(int2 vector) {
    return ((uint)vector.x & 0xffff) | (uint)vector.y << 16;
}

INLINE int2 unpack_vector(uint word) {
    return (int2)((short)word, (int)word >> 16);
}

INLINE int2 block_size(Array array) {
    return (int2)(1 << array.shift_x, 1 << array.shift_y);
}

INLINE int2 block_corner(Array array, int2 cell) {
    return (cell + (int2)(array.first_x, array.first_y)) * block_size(array);
}

// The vector `tap` cells from the one that holds `position`, scaled to the pass's level.
INLINE int2 vector_at(global const uint *field, Array array, int2 position, int2 tap) {
    int2 last = (int2)(array.columns, array.rows) - 1;
    int2 cell = position >> ((int2)(array.shift_x, array.shift_y) + array.up);
    cell = clamp(cell - (int2)(array.first_x, array.first_y), (int2)0, last);
    cell = clamp(cell + tap, (int2)0, last);
    return unpack_vector(field[array.offset + cell.y * array.columns + cell.x]) * (1 << array.up);
}

// The same from a block's own cell, or zero where there is no array.
INLINE int2 hint_at(global const uint *field, Array array, int2 position) {
    return array.offset < 0 ? (int2)0 : vector_at(field, array, position, (int2)0);
}

INLINE uint apart(int2 a, int2 b) {
    return abs(a.x - b.x) + abs(a.y - b.y);
}

// The length of the signed Exp-Golomb code of `difference`.
INLINE uint rate_bits(int difference) {
    return 63 - 2 * clz(2 * abs(difference) + 1);
}
