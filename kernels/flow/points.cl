// Rounding, and vectors in words.

// A number or a vector over 2 to the `bits`, with halves rounded up.
#define ROUNDED(value, bits) (((value) + (1 << (bits) >> 1)) >> (bits))

// Oclgrind gets the limits of a vector wrong if they are single numbers.
INLINE int2 limited(int2 vector, int limit) {
    return clamp(vector, (int2)-limit, (int2)limit);
}

INLINE int size_of(int value) {
    return (int)abs(value);
}

// The sum of the components' sizes.
INLINE int length_of(int2 vector) {
    return size_of(vector.x) + size_of(vector.y);
}

INLINE bool is_same(int2 a, int2 b) {
    return a.x == b.x && a.y == b.y;
}

// Whether a point lies from (0, 0) to `last`, which is not negative.
INLINE bool is_within(int2 at, int2 last) {
    return (uint)at.x <= (uint)last.x && (uint)at.y <= (uint)last.y;
}

// The quotient of two numbers that are not negative, which is quicker than a signed one.
INLINE int over(int dividend, int divisor) {
    return (uint)dividend / (uint)divisor;
}

INLINE uint pack(int2 vector) {
    return ((uint)vector.x & 0xffff) | (uint)vector.y << 16;
}

INLINE int2 unpack(uint word) {
    return (int2)((int)(word << 16) >> 16, (int)word >> 16);
}

// The eight neighbours: left, right, up, down, and then the corners row after row. Each has two
// bits in these numbers.
INLINE int2 neighbour(int index) {
    return (((int2)(0x8858, 0xa085) >> 2 * index) & 3) - 1;
}
