// Crops, resizes, turns and stores pictures, each by its own record. The host names the record's
// words. A table has, for each result, its first sample and then its weights.

#define HALF (1 << (WEIGHT_BITS - 1))

static inline global const uchar *window_of(global const uint *source, global const uint *record)
{
    return (global const uchar *)source + record[SOURCE_START];
}

// Resizes along the upright rows. A work-item makes one pixel, which takes a word between the
// passes.
KERNEL(reshape_across)
{
    global const uint *record = SLOT(record);
    uint x = ITEM_X, y = ITEM_Y, count = record[ACROSS_COUNT], channels = record[CHANNELS];
    if (x >= record[MIDDLE_PITCH] || y >= record[LINES])
        return;
    global const uint *taps = SLOT(tables) + record[ACROSS_TABLE] + x * (count + 1);
    uint step = record[TAP_STEP];
    global const uchar *pixel =
        window_of(SLOT(source), record) + y * record[LINE_STEP] + taps[0] * step;
    // Where a pixel has fewer than four channels, its last is read again.
    uint second = min(1u, channels - 1), third = min(2u, channels - 1), last = channels - 1;
    int4 sums = HALF;
    for (uint k = 0; k < count; k++, pixel += step)
        sums += as_int(taps[1 + k]) * (int4)(pixel[0], pixel[second], pixel[third], pixel[last]);
    SLOT(output)[record[MIDDLE_START] + y * record[MIDDLE_PITCH] + x] =
        as_uint(convert_uchar4_sat(sums >> WEIGHT_BITS));
}

// The output's pixel (x, y), with a channel in each byte.
static inline uint pixel_at(global const uint *record, global const uint *tables,
                            global const uint *middle, uint x, uint y)
{
    x -= record[PLACE_X];
    y -= record[PLACE_Y];
    if (x >= record[PLACE_WIDTH] || y >= record[PLACE_HEIGHT])
        return 0xFF000000;
    // Steps may be negative, and the sums wrap.
    uint column = record[COLUMN] + x * record[COLUMN + 1] + y * record[COLUMN + 2];
    uint row = record[ROW] + x * record[ROW + 1] + y * record[ROW + 2];
    uint count = record[DOWN_COUNT], pitch = record[MIDDLE_PITCH];
    global const uint *taps = tables + record[DOWN_TABLE] + row * (count + 1);
    global const uint *pixels = middle + record[MIDDLE_START] + taps[0] * pitch + column;
    int4 sums = HALF;
    for (uint k = 0; k < count; k++)
        sums += as_int(taps[1 + k]) * convert_int4(as_uchar4(pixels[k * pitch]));
    return as_uint(convert_uchar4_sat(sums >> WEIGHT_BITS));
}

// Resizes down the columns, and does the rest. A work-item makes one word of the output.
KERNEL(reshape_down)
{
    global const uint *record = SLOT(record), *tables = SLOT(tables);
    uint word = ITEM_X, row = ITEM_Y, channels = record[CHANNELS];
    if (word * p.word_values >= p.row_values || row >= p.rows)
        return;
    uint packed = 0, pixel = 0;
    for (uint lane = 0; lane < p.word_values; lane++) {
        uint at = min(word * p.word_values + lane, p.row_values - 1);
        uint channel = p.is_planar ? row / p.height : at % channels;
        if (lane == 0 || channel == 0 || p.is_planar) {
            uint x = p.is_planar ? at : at / channels;
            pixel = pixel_at(record, tables, SLOT(source), x, row % p.height);
        }
        uint level = (pixel >> (8 * channel)) & 255;
        packed |= p.word_values == 1 ? tables[record[FLOATS] + 256 * channel + level]
                                     : level << (8 * lane);
    }
    SLOT(output)[row * p.pitch + word] = packed;
}

// Measures how rough the window is. Each work-item of one group adds up its share of the probes.
KERNEL(reshape_probe)
{
    global const uint *record = SLOT(record);
    uint channels = record[CHANNELS], pitch = record[SOURCE_PITCH], sum = 0;
    for (uint number = LANE; number < record[PROBE_COUNT]; number += GROUP) {
        uint x = 1 + ((number * GOLDEN_STEP % 65536 * (record[WINDOW_WIDTH] - 2)) >> 16);
        uint y = 1 + number * (record[WINDOW_HEIGHT] - 2) / PROBES;
        global const uchar *own = window_of(SLOT(source), record) + y * pitch + x * channels;
        for (uint channel = 0; channel < min(channels, 3u); channel++, own++) {
            int across = 2 * *own - *(own - channels) - *(own + channels);
            int down = 2 * *own - *(own - pitch) - *(own + pitch);
            sum += across * across + down * down;
        }
    }
    SLOT(output)[LANE] = sum;
}
