// Each cell tries the matches of others.

INLINE int roughness(int2 vector, const int2 *beside) {
    return SMOOTHNESS * (apart(vector, beside[0]) + apart(vector, beside[1]) +
                         apart(vector, beside[2]) + apart(vector, beside[3]));
}

KERNEL(spread) {
    int2 cell = PLACE;
    if (!contains(p.level.matches, cell)) return;
    int2 own = vector_at(OWN, p.level.matches, cell), beside[4];
    // A bit for each candidate that differs from all before it.
    uint fresh = 0, words[8];
#pragma unroll
    for (int index = 0; index < 8; index++) {
        words[index] = value_at(OWN, p.level.matches, cell + neighbour(index) * p.distance);
        bool is_new = words[index] != pack(own);
#pragma unroll
        for (int earlier = 0; earlier < index; earlier++) is_new &= words[index] != words[earlier];
        fresh |= (uint)is_new << index;
    }
    if (fresh == 0) {
        OWN[index_of(p.level.spare, cell)] = pack(own);
        return;
    }
#pragma unroll
    for (int index = 0; index < 4; index++) beside[index] = vector_at(OWN, p.level.matches, cell + neighbour(index));
    Search search;
    start_search(&search, OWN, p, cell);
    try_vector(&search, OTHER, p, own, roughness(own, beside));
    for (; fresh != 0; fresh &= fresh - 1) {
        int index = 31 - clz(fresh & -fresh);
        int2 vector = vector_at(OWN, p.level.matches, cell + neighbour(index) * p.distance);
        try_vector(&search, OTHER, p, vector, roughness(vector, beside));
    }
    int2 found = search.vector;
    if (!is_same(found, own)) {
        ROLLED for (int index = 0; index < 8; index++) {
            int2 vector = found + neighbour(index);
            try_vector(&search, OTHER, p, vector, roughness(vector, beside));
        }
    }
    OWN[index_of(p.level.spare, cell)] = pack(search.vector);
}
