// What every kernel starts with. The host generates the constants, ARGUMENTS and the structs.

#define INLINE static inline __attribute__((always_inline))
// For a loop of few rounds, where a compiler's own unrolling costs more than it saves.
#define ROLLED _Pragma("unroll 1")

#define KERNEL(name) \
    kernel __attribute__((reqd_work_group_size(GROUP_WIDTH, GROUP_HEIGHT, 1))) void name(ARGUMENTS)

// The work-item's slot of a binding.
#define SLOT(name)                                     \
    (name##_buffer + (header.starts[name##_binding] + \
                      (uint)get_group_id(2) * header.strides[name##_binding]))

// The host may cut a launch into several, so OpenCL's own group numbers do not count from its start.
#define GROUP_X (header.first_group.x + (uint)get_group_id(0))
#define GROUP_Y (header.first_group.y + (uint)get_group_id(1))
#define LANE_Y (GROUP_HEIGHT > 1 ? (uint)get_local_id(1) : 0)
#define LANE (LANE_Y * GROUP_WIDTH + (uint)get_local_id(0))
#define ITEM_X (GROUP_X * GROUP_WIDTH + (uint)get_local_id(0))
#define ITEM_Y (GROUP_Y * GROUP_HEIGHT + LANE_Y)

// A pair among the parameters. They hold no vectors, whose alignment there not every driver keeps.
#define XY(pair) ((int2)((int)(pair).x, (int)(pair).y))

