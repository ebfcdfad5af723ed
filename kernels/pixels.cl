// Component samples to pixels: upsample, convert, pack. A work-item makes four columns of
// PIXEL_ROWS rows.

// A reduced block lies in the top left corner of the place of a whole one. These are the places
// of some rows or columns.
#define SPREAD(at, c) (REDUCED ? (at) >> c.side_bits << 3 | ((at) & ((1u << c.side_bits) - 1)) : (at))

static inline global const uchar *sample_row(global const uchar *samples, Component c, uint y)
{
    return samples + (uint)(c.origin + SPREAD(y, c) * c.pitch);
}

static inline int4 gathered_samples(global const uchar *row, Component c, uint4 x)
{
    return (int4)(row[SPREAD(x.x, c)], row[SPREAD(x.y, c)], row[SPREAD(x.z, c)],
                  row[SPREAD(x.w, c)]);
}

static inline int4 aligned_samples(global const uchar *row, Component c, uint x)
{
    if (REDUCED)
        return gathered_samples(row, c, min(x + (uint4)(0, 1, 2, 3), (uint4)(c.width - 1)));
    return convert_int4(as_uchar4(*(global const uint *)(row + x)));
}

// The component at pixels x to x + 3 of row y.
static inline int4 upsampled(global const uchar *samples, Component c, uint x, uint y)
{
    uint4 last = c.width - 1;
    if (c.upsampling == UPSAMPLING_NEAREST) {
        if (c.x_ratio == 1 && c.y_ratio == 1)
            return aligned_samples(sample_row(samples, c, y), c, x);
        uint4 columns = min((x + (uint4)(0, 1, 2, 3)) / c.x_ratio, last);
        return gathered_samples(sample_row(samples, c, y / c.y_ratio), c, columns);
    }
    // The two samples under the pixels, and one on each side.
    uint4 columns = min((uint4)(max(x / 2, 1u) - 1, x / 2, x / 2 + 1, x / 2 + 2), last);
    if (c.upsampling == UPSAMPLING_HORIZONTAL) {
        int4 near = gathered_samples(sample_row(samples, c, y), c, columns);
        return (3 * near.yyzz + near.xzyw + (int4)(1, 2, 1, 2)) >> 2;
    }
    uint far_y = y % 2 ? min(y / 2 + 1, c.height - 1) : max(y / 2, 1u) - 1;
    global const uchar *near = sample_row(samples, c, y / 2), *far = sample_row(samples, c, far_y);
    if (c.upsampling == UPSAMPLING_VERTICAL)
        return (3 * aligned_samples(near, c, x) + aligned_samples(far, c, x) +
                (int)(1 + y % 2)) >> 2;
    int4 sums = 3 * gathered_samples(near, c, columns) + gathered_samples(far, c, columns);
    return (3 * sums.yyzz + sums.xzyw + (int4)(8, 7, 8, 7)) >> 4;
}

// Oclgrind miscomputes the forms of clamp and min that mix vectors with scalars.
static inline int4 descaled(int4 values)
{
    return clamp(values >> 16, (int4)0, (int4)255);
}

static inline uint pack_bytes(int a, int b, int c, int d)
{
    return (uint)a | (uint)b << 8 | (uint)c << 16 | (uint)d << 24;
}

// Writes four pixels, or the words that hold the first `count` of them.
static inline void store_pixels(global uint *row, uint x, uint count, uint format, int4 r, int4 g,
                                int4 b)
{
    if (format == FORMAT_GRAY) {
        int4 gray = (19595 * r + 38470 * g + 7471 * b + 32768) >> 16;
        row[x / 4] = pack_bytes(gray.x, gray.y, gray.z, gray.w);
    } else if (format == FORMAT_RGBA) {
        ((global uint4 *)row)[x / 4] = as_uint4(r | g << 8 | b << 16) | 0xFF000000;
    } else {
        int4 first = format == FORMAT_BGR ? b : r, last = format == FORMAT_BGR ? r : b;
        row += x / 4 * 3;
        row[0] = pack_bytes(first.x, g.x, last.x, first.y);
        if (count > 1)
            row[1] = pack_bytes(g.y, last.y, first.z, g.z);
        if (count > 2)
            row[2] = pack_bytes(last.z, first.w, g.w, last.w);
    }
}

KERNEL(jpeg_pixels)
{
    uint x = 4 * ITEM_X, top = p.first_row + PIXEL_ROWS * ITEM_Y;
    if (x >= p.width)
        return;
    global const uchar *samples = (global const uchar *)SLOT(samples);
    global uchar *output = (global uchar *)SLOT(output) + p.output_origin;
    uint transform = p.transform;

    for (uint y = top; y < min(top + PIXEL_ROWS, p.end_row); y++) {
        int4 r = upsampled(samples, p.components[0], x, y), g = r, b = r;
        if (transform != TRANSFORM_GRAY) {
            g = upsampled(samples, p.components[1], x, y);
            b = upsampled(samples, p.components[2], x, y);
        }
        if (transform == TRANSFORM_YCBCR || transform == TRANSFORM_YCCK) {
            int4 luma = (r << 16) + 32768, cb = g - 128, cr = b - 128;
            r = descaled(luma + 91881 * cr);
            g = descaled(luma - 22554 * cb - 46802 * cr);
            b = descaled(luma + 116130 * cb);
        }
        if (transform == TRANSFORM_CMYK || transform == TRANSFORM_YCCK) {
            int4 black = upsampled(samples, p.components[3], x, y);
            int invert = transform == TRANSFORM_YCCK ? 255 : 0;
            r = ((r ^ invert) * black + 127) / 255;
            g = ((g ^ invert) * black + 127) / 255;
            b = ((b ^ invert) * black + 127) / 255;
        }
        global uint *row = (global uint *)(output + (y - p.first_row) * p.output_pitch);
        store_pixels(row, x, p.width - x, p.format, r, g, b);
    }
}
