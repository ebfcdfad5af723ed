// Vectors, and the arrays of them in a field.

// Stands for a vector that is not trusted.
#define UNTRUSTED 0x80008000u

INLINE uint pack_vector(int2 vector) {
    return ((uint)vector.x & 0xffff) | (uint)vector.y << 16;
}

INLINE int2 unpack_vector(uint word) {
    return (int2)((short)word, (int)word >> 16);
}

INLINE int2 block_size(Array array) {
    return (int2)1 << XY(array.shift);
}

INLINE int2 block_corner(Array array, int2 cell) {
    return (cell + XY(array.first)) * block_size(array);
}

// Where a cell of an array is in a field.
INLINE int cell_index(Array array, int2 cell) {
    return array.offset + cell.y * array.count.x + cell.x;
}

INLINE bool is_within(int2 at, int2 size) {
    return ((uint)at.x < (uint)size.x) & ((uint)at.y < (uint)size.y);
}

// One of the eight steps to a neighbouring cell, row after row.
INLINE int2 ray_step(int direction) {
    int place = direction + direction / 4;
    return (int2)(place % 3, place / 3) - 1;
}

// Where `vector` leads from the middle of the part of a block that lies in the plane.
INLINE int2 target_of(Array array, int2 cell, int2 vector, int2 plane) {
    int2 corner = block_corner(array, cell);
    return min(corner + block_size(array) / 2, (corner + plane) >> 1) + (vector >> 2);
}

// The vector `tap` cells from the one that holds `position`, scaled to the pass's level.
INLINE int2 vector_at(global const uint *field, Array array, int2 position, int2 tap) {
    int2 last = XY(array.count) - 1;
    int2 cell = position >> (XY(array.shift) + (int)array.up);
    cell = clamp(cell - XY(array.first), (int2)0, last);
    cell = clamp(cell + tap, (int2)0, last);
    return unpack_vector(field[cell_index(array, cell)]) * (1 << array.up);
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
