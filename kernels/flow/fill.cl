// Vectors for the cells that are hidden, leave the frame or have no texture.

#define MOST_SAMPLES (8 * RAY_LENGTH + 1)

// A sample is its weight above two bytes for its place, and its vector.
INLINE uint2 sample_of(int weight, int2 place, uint vector) {
    return (uint2)((uint)weight << 16 | (place.y & 255) << 8 | (place.x & 255), vector);
}

INLINE int2 place_of(uint2 sample) {
    return as_int2((uint2)(sample.x << 24, sample.x << 16)) >> 24;
}

// The steps of a ray have six bits each in two numbers.
INLINE int ray_step(int step) {
    return (step < 5 ? NEAR_STEPS >> 6 * step : step < 10 ? FAR_STEPS >> 6 * (step - 5) : LAST_STEP) & 63;
}

// Lists the trusted cells along eight rays, and finds the first of the heaviest.
INLINE int gather(global const uint *own, Grid verdicts, int2 cell, uint2 *samples, uint2 *heaviest) {
    int start = index_of(verdicts, cell), details = own[start + area(verdicts)], count = 0;
    if (TRUST_OF(details) > 0) *heaviest = samples[count++] = sample_of(RAY_WEIGHT / 2 + 1, (int2)0, own[start]);
    ROLLED for (int ray = 0; ray < 8; ray++) {
        int left = RAY_WEIGHT, brightness = BRIGHTNESS_OF(details);
        ROLLED for (int step = 0; step < RAY_LENGTH; step++) {
            int2 place = neighbour(ray) * ray_step(step);
            // Beside the heaviest, a sample this light would get no weight.
            if (!contains(verdicts, cell + place) || 128 * (left + 1) < (int)(heaviest->x >> 16)) break;
            int index = index_of(verdicts, cell + place), there = own[index + area(verdicts)];
            left = over(left * RAY_FADE, 256 + RAY_EDGE * size_of(BRIGHTNESS_OF(there) - brightness));
            brightness = BRIGHTNESS_OF(there);
            if (TRUST_OF(there) < (step < WEAK_STEPS ? 1 : 2)) continue;
            int weight = (left * TRUST_OF(there) >> 1) + 1;
            uint2 sample = samples[count++] = sample_of(weight, place, own[index]);
            if (weight > (int)(heaviest->x >> 16)) *heaviest = sample;
            left -= weight * RAY_SHADOW >> 8;
        }
    }
    return count;
}

// Weighted sums of places, of their products, and of vectors alone and times each coordinate.
typedef struct {
    int total, xx, xy, yy;
    int2 place, vector, along_x, along_y;
} Moments;

// An affine map, with six fraction bits.
typedef struct {
    int2 origin, across, down;
} Map;

INLINE void add(Moments *sums, int weight, int2 place, int2 vector) {
    int2 weighted = weight * place;
    sums->total += weight;
    sums->place += weighted;
    sums->xx += weighted.x * place.x;
    sums->xy += weighted.x * place.y;
    sums->yy += weighted.y * place.y;
    sums->vector += weight * vector;
    sums->along_x += weighted.x * vector;
    sums->along_y += weighted.y * vector;
}

INLINE void fit(Map *map, Moments sums) {
    int2 middle = 64 * sums.place / sums.total, level = 64 * sums.vector / sums.total;
    int xx = max(16 * sums.xx / sums.total - (middle.x * middle.x >> 8), 0) + FIT_DAMPING;
    int xy = 16 * sums.xy / sums.total - (middle.x * middle.y >> 8);
    int yy = 16 * sums.yy / sums.total - (middle.y * middle.y >> 8);
    int2 along_x = 4 * sums.along_x / sums.total - (middle.x * level >> 10);
    int2 along_y = 4 * sums.along_y / sums.total - (middle.y * level >> 10);
    int shear = clamp(256 * xy / xx, -4096, 4096);
    yy = max(yy - (shear * xy >> 8), 0) + FIT_DAMPING;
    map->down = limited((256 * along_y - shear * along_x) / yy, 2048);
    map->across = limited((256 * along_x - xy * map->down) / xx, 2048);
    map->origin = level - ((map->across * middle.x + map->down * middle.y) >> 6);
}

INLINE int2 apply(Map map, int2 place) {
    return map.origin + map.across * place.x + map.down * place.y;
}

// The second fit weighs the samples less the more the first one missed them.
INLINE int2 estimate(const uint2 *samples, int count, uint2 heaviest) {
    Map map = {(int2)0, (int2)0, (int2)0};
    ROLLED for (int round = 0; round < 2; round++) {
        Moments sums = {0, 0, 0, 0, (int2)0, (int2)0, (int2)0, (int2)0};
        ROLLED for (int index = 0; index < count; index++) {
            uint2 sample = samples[index];
            int weight = over(128 * (sample.x >> 16), heaviest.x >> 16);
            int2 place = place_of(sample) - place_of(heaviest);
            int2 vector = limited(unpack(sample.y) - unpack(heaviest.y), 511);
            if (round == 1 && weight > 0) {
                int miss = min(length_of(vector - (apply(map, place) >> 6)), 1023);
                int tolerance = FIT_TOLERANCE * FIT_TOLERANCE;
                weight = over(weight * tolerance + miss * miss, tolerance + miss * miss);
            }
            add(&sums, weight, place, vector);
        }
        fit(&map, sums);
    }
    return unpack(heaviest.y) + ROUNDED(apply(map, -place_of(heaviest)), 6);
}

KERNEL(fill) {
    // The cells that need a fit are listed first, so that work-items side by side all have one.
    local uint waiting, cells[GROUP];
    if (LANE == 0) waiting = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int2 cell = PLACE;
    if (contains(p.level.filled, cell)) {
        if (TRUST_OF(value_at(OWN, SECOND_LAYER(p.level.verdicts), cell)) == 2) {
            OWN[index_of(p.level.filled, cell)] = pack(limited(vector_at(OWN, p.level.verdicts, cell), LONGEST_FIT));
        } else {
            cells[atomic_inc(&waiting)] = pack(cell);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LANE >= waiting) return;

    cell = unpack(cells[LANE]);
    uint2 samples[MOST_SAMPLES], heaviest = 0;
    int count = gather(OWN, p.level.verdicts, cell, samples, &heaviest);
    int2 matched = vector_at(OWN, p.level.verdicts, cell), found = matched;
    if (count > 0) {
        found = estimate(samples, count, heaviest);
    } else if (p.has_parent) {
        found = 2 * vector_at(OWN, p.related.filled, cell >> 1);
    }
    bool is_zero = is_same(matched, (int2)0) && is_still(OWN, p, cell) && length_of(found) <= STILL_FIT;
    OWN[index_of(p.level.filled, cell)] = is_zero ? 0 : pack(limited(found, LONGEST_FIT));
}
