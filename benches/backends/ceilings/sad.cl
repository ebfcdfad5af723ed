// Nothing but the kernels' own `add_differences`.

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void sad(global uint *data) {
    uint own[WORDS], sums[8] = {0}, other = get_global_id(0);
    #pragma unroll
    for (int k = 0; k < WORDS; k++) own[k] = data[get_local_id(0) + k];
    ROLLED for (int turn = 0; turn < TURNS; turn++) {
        other += 0x01030507;
        #pragma unroll
        for (int k = 0; k < WORDS; k++) sums[k % 8] = add_differences(sums[k % 8], own[k], other);
    }
    uint sum = 0;
    #pragma unroll
    for (int k = 0; k < 8; k++) sum |= sums[k];
    // No sum is so large, but the compiler does not know.
    if (sum == UINT_MAX) data[0] = 0;
}
