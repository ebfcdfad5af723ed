// Intel's `block_motion_estimate_intel`, done on the host. It is strict wherever the extension's
// text or Intel's driver is, and has a switch for each thing that neither settles.

#include "driver.h"

#include <limits.h>
#include <unistd.h>

// Cost and tie rank in one number.
typedef long long Score;
typedef struct { int x, y; } Point;
typedef cl_motion_estimation_desc_intel Descriptor;

// Intel's driver keeps one set of arguments for a device, whichever kernel object they are given to.
static struct { Object *_Atomic object, *_Atomic kernel; } arguments[6];

// What the hardware gives where nothing is promised.
static const Point GARBAGE = {12345, -12345};

static void *create_accelerator(cl_context context, cl_uint type, size_t size, const Descriptor *d, cl_int *status) {
    ENTER_MAKING("clCreateAcceleratorINTEL");
    if (!live(context, CONTEXT)) return refuse(status, violation(name, CL_INVALID_CONTEXT));
    if (is("vme", "dropped") || type != CL_ACCELERATOR_TYPE_MOTION_ESTIMATION_INTEL)
        return refuse(status, violation(name, CL_INVALID_ACCELERATOR_TYPE_INTEL));
    if (is("vme", "no-accelerator")) return refuse(status, CL_ACCELERATOR_TYPE_NOT_SUPPORTED_INTEL);
    if (!d || size != sizeof *d || d->mb_block_type > 2 || d->subpixel_mode > 2 || d->sad_adjust_mode > 1 ||
        (d->search_path_type > 1 && d->search_path_type != 5))
        return refuse(status, violation(name, CL_INVALID_ACCELERATOR_DESCRIPTOR_INTEL));
    record("accelerator %u %u %u %u", d->mb_block_type, d->subpixel_mode, d->sad_adjust_mode, d->search_path_type);
    Object *accelerator = make(ACCELERATOR, NULL, status);
    accelerator->data = memcpy(malloc(size), d, size);
    return accelerator;
}

static cl_int retain_accelerator(void *handle) { return retain("clRetainAcceleratorINTEL", handle, ACCELERATOR); }
static cl_int release_accelerator(void *handle) { return release("clReleaseAcceleratorINTEL", handle, ACCELERATOR); }

// As with a real driver, this query is the only way to these functions.
void *vme_function(const char *name) {
    if (!text("vme", NULL)) return NULL;
    if (!strcmp(name, "clCreateAcceleratorINTEL")) return create_accelerator;
    if (!strcmp(name, "clRetainAcceleratorINTEL")) return retain_accelerator;
    if (!strcmp(name, "clReleaseAcceleratorINTEL")) return release_accelerator;
    return NULL;
}

static cl_program built_in_program(cl_context context, cl_uint count, const cl_device_id *ids, const char *kernels,
                                   cl_int *status) {
    ENTER_MAKING("clCreateProgramWithBuiltInKernels");
    bool offered = text("vme", NULL) && !is("vme", "dropped") && !is("vme", "unlisted");
    if (!live(context, CONTEXT) || count != 1 || !offered || strcmp(kernels, "block_motion_estimate_intel"))
        return refuse(status, violation(name, CL_INVALID_VALUE));
    Object *program = make(PROGRAM, NULL, status);
    program->built_in = true;
    return (cl_program)program;
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *shape, void *host, cl_int *status) {
    ENTER_MAKING("clCreateImage");
    size_t width = shape->image_width, height = shape->image_height, most = number("largest_image", 16384);
    if (!live(context, CONTEXT) || shape->image_type != CL_MEM_OBJECT_IMAGE2D || !width || !height || width > most || height > most)
        return refuse(status, violation(name, CL_INVALID_IMAGE_SIZE));
    if (format->image_channel_order != CL_R || format->image_channel_data_type != CL_UNORM_INT8)
        return refuse(status, violation(name, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
    Object *image = make(IMAGE, NULL, status);
    image->width = width, image->height = height;
    image->data = memset(malloc(width * height), 0xA5, width * height);
    image->unfit_image = host || shape->buffer;
    return (cl_mem)image;
}

static cl_int copy_to_image(cl_command_queue on, cl_mem from, cl_mem to, size_t offset, const size_t *origin,
                            const size_t *region, cl_uint waits, const cl_event *list, cl_event *event) {
    ENTER("clEnqueueCopyBufferToImage");
    NEED(queue, on, QUEUE, CL_INVALID_COMMAND_QUEUE);
    NEED(buffer, from, BUFFER, CL_INVALID_MEM_OBJECT);
    NEED(image, to, IMAGE, CL_INVALID_MEM_OBJECT);
    bool whole = !origin[0] && !origin[1] && !origin[2] && region[0] == image->width && region[1] == image->height && region[2] == 1;
    if (!whole || waits || event) return violation(name, CL_INVALID_VALUE);
    code = pocl->clEnqueueReadBuffer(queue->real, buffer->real, CL_TRUE, offset, region[0] * region[1], image->data, 0, NULL, NULL);
    return code ? violation(name, code) : code;
}

void fill_vme(void) {
    table.clCreateProgramWithBuiltInKernels = built_in_program;
    table.clCreateImage = create_image;
    table.clEnqueueCopyBufferToImage = copy_to_image;
}

cl_int set_vme_argument(Object *kernel, cl_uint index, size_t size, const void *value) {
    static const Kind KINDS[6] = {ACCELERATOR, IMAGE, IMAGE, BUFFER, BUFFER, BUFFER};
    if (index >= 6) return CL_INVALID_ARG_INDEX;
    if (size != sizeof(void *)) return CL_INVALID_ARG_SIZE;
    void *handle = value ? *(void **)value : NULL;
    bool optional = index == 3 || index == 5;
    if (!live(handle, KINDS[index]) && (handle || !optional))
        return index ? CL_INVALID_MEM_OBJECT : CL_INVALID_ACCELERATOR_INTEL;
    arguments[index].object = handle, arguments[index].kernel = kernel;
    if (is("vme_arguments", "slow")) usleep(5000);
    return CL_SUCCESS;
}

typedef struct {
    const Object *current, *reference;
    const Descriptor *descriptor;
    int side;
    Point range;
    bool half_open, corner_ties, sharp;
} Search;

static int limit(int value, int most) { return value < 0 ? 0 : value > most ? most : value; }

static int pixel(const Object *image, int x, int y) {
    return ((unsigned char *)image->data)[limit(y, image->height - 1) * image->width + limit(x, image->width - 1)];
}

// The reference at a place in quarter pixels, through a bilinear or a four-tap filter.
static int interpolate(const Search *s, int x, int y) {
    static const int TAPS[2][4][4] = {{{0, 16, 0, 0}, {0, 12, 4, 0}, {0, 8, 8, 0}, {0, 4, 12, 0}},
                                      {{0, 16, 0, 0}, {-1, 13, 5, -1}, {-2, 10, 10, -2}, {-1, 5, 13, -1}}};
    if (!((x | y) & 3)) return pixel(s->reference, x >> 2, y >> 2);
    int sum = 128;
    for (int j = 0; j < 4; j++)
        for (int i = 0; i < 4; i++)
            sum += TAPS[s->sharp][x & 3][i] * TAPS[s->sharp][y & 3][j] * pixel(s->reference, (x >> 2) + i - 1, (y >> 2) + j - 1);
    return limit(sum >> 8, 255);
}

static void haar(int *v, int step) {
    int a = v[0], b = v[step], c = v[2 * step], d = v[3 * step];
    v[0] = a + b + c + d, v[step] = a + b - c - d, v[2 * step] = a - b, v[3 * step] = c - d;
}

static int cost(const Search *s, Point corner, Point vector) {
    int sum = 0;
    for (int tile = 0; tile < s->side * s->side / 16; tile++) {
        int difference[16], left = corner.x + tile % (s->side / 4) * 4, top = corner.y + tile / (s->side / 4) * 4;
        for (int k = 0; k < 16; k++) {
            int x = left + k % 4, y = top + k / 4;
            difference[k] = pixel(s->current, x, y) - interpolate(s, 4 * x + vector.x, 4 * y + vector.y);
        }
        if (s->descriptor->sad_adjust_mode) {
            for (int k = 0; k < 4; k++) haar(difference + 4 * k, 1);
            for (int k = 0; k < 4; k++) haar(difference + k, 4);
        }
        for (int k = 0; k < 16; k++) sum += abs(difference[k]);
    }
    return sum;
}

// The best vector of one block, in quarter pixels, in the window around `centre`.
static Point match(const Search *s, Point corner, Point centre) {
    Point best = {0, 0};
    Score least = LLONG_MAX;
    for (int dy = -s->range.y; dy <= s->range.y - s->half_open; dy++) {
        for (int dx = -s->range.x; dx <= s->range.x - s->half_open; dx++) {
            Point vector = {4 * (centre.x + dx), 4 * (centre.y + dy)};
            Score score = 64LL * cost(s, corner, vector) + (s->corner_ties ? 0 : abs(dx) + abs(dy));
            if (score < least) least = score, best = vector;
        }
    }
    for (int step = 2; step > 2 - (int)s->descriptor->subpixel_mode; step--) {
        Point middle = best;
        for (int k = 0; k < 9; k++) {
            Point vector = {middle.x + step * (k % 3 - 1), middle.y + step * (k / 3 - 1)};
            if (cost(s, corner, vector) < cost(s, corner, best)) best = vector;
        }
    }
    return best;
}

static bool is_undefined(const Search *s, Point macroblock, Point centre) {
    int width = s->current->width, height = s->current->height, x = macroblock.x + centre.x, y = macroblock.y + centre.y;
    bool partial = macroblock.x + 16 > width || macroblock.y + 16 > height, unaligned = (macroblock.x | macroblock.y) & 15;
    bool outside = x + 16 + s->range.x <= 0 || y + 16 + s->range.y <= 0 || x - s->range.x >= width || y - s->range.y >= height;
    return partial || unaligned || outside;
}

static void search_macroblock(const Search *s, Point macroblock, cl_short2 predictor, size_t pitch, cl_short2 *vectors,
                              cl_ushort *residuals) {
    Point centre = {predictor.s[0] / 4, predictor.s[1] / 4};
    if (!is("vme_rows", "any")) centre.y &= ~1;
    int across = 16 / s->side;
    for (int k = 0; k < across * across; k++) {
        Point block = {k % across, k / across};
        if (across == 4 && is("vme_order", "nested")) block = (Point){(k & 1) + 2 * (k >> 2 & 1), (k >> 1 & 1) + 2 * (k >> 3)};
        Point corner = {macroblock.x + block.x * s->side, macroblock.y + block.y * s->side};
        Point vector = is_undefined(s, macroblock, centre) ? GARBAGE : match(s, corner, centre);
        size_t at = k / across * pitch + k % across;
        residuals[at] = limit(cost(s, corner, vector) * number("vme_residual_scale", 1), USHRT_MAX);
        if (is("vme_vectors", "relative")) vector.x -= 4 * centre.x, vector.y -= 4 * centre.y;
        if (is("vme_vectors", "negated")) vector.x = -vector.x, vector.y = -vector.y;
        vectors[at] = (cl_short2){{vector.x, vector.y}};
    }
}

cl_int run_vme(Object *queue, Object *kernel, cl_uint dimensions, const size_t *offset, const size_t *size,
               const size_t *group) {
    if (dimensions != 2) return CL_INVALID_WORK_DIMENSION;
    Object *object[6];
    for (int i = 0; i < 6; i++) {
        object[i] = arguments[i].object;
        if (arguments[i].kernel != kernel || live(object[i], DEAD)) return CL_INVALID_KERNEL_ARGS;
    }
    // Beignet does this.
    if (is("vme_offset", "ignored")) offset = NULL;
    Point origin = {offset ? offset[0] : 0, offset ? offset[1] : 0};
    for (int i = 1; i <= 2; i++) {
        if (object[i]->unfit_image) return CL_OUT_OF_RESOURCES;
        if (origin.x + size[0] > object[i]->width || origin.y + size[1] > object[i]->height) return CL_INVALID_IMAGE_SIZE;
    }
    const Descriptor *descriptor = object[0]->data;
    static const Point RANGES[6] = {{2, 2}, {4, 4}, [5] = {16, 12}};
    Search s = {object[1], object[2], descriptor, 16 >> descriptor->mb_block_type, RANGES[descriptor->search_path_type],
                is("vme_range", "half-open"), is("vme_ties", "corner"), is("vme_filter", "four-tap")};
    // A fault that the known-motion images, which use a small window, cannot show.
    if (is("vme_range", "short") && s.range.x > 4) s.range = RANGES[1];
    size_t columns = (size[0] + 15) / 16, rows = (size[1] + 15) / 16, across = 16 / s.side;
    size_t blocks = columns * rows * across * across, bytes[6] = {[3] = 4 * columns * rows, 4 * blocks, 2 * blocks};
    for (int i = 3; i < 6; i++) {
        if (object[i] && object[i]->width < bytes[i]) return CL_INVALID_BUFFER_SIZE;
    }
    if (group) return CL_INVALID_WORK_GROUP_SIZE;

    cl_short2 *predictors = calloc(1, bytes[3]), *vectors = malloc(bytes[4]);
    cl_ushort *residuals = malloc(bytes[5]);
    if (object[3]) pocl->clEnqueueReadBuffer(queue->real, object[3]->real, CL_TRUE, 0, bytes[3], predictors, 0, NULL, NULL);
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            size_t first = (row * across * columns + column) * across;
            search_macroblock(&s, (Point){origin.x + 16 * column, origin.y + 16 * row}, predictors[row * columns + column],
                              columns * across, vectors + first, residuals + first);
        }
    }
    pocl->clEnqueueWriteBuffer(queue->real, object[4]->real, CL_TRUE, 0, bytes[4], vectors, 0, NULL, NULL);
    if (object[5]) pocl->clEnqueueWriteBuffer(queue->real, object[5]->real, CL_TRUE, 0, bytes[5], residuals, 0, NULL, NULL);
    free(predictors), free(vectors), free(residuals);
    return CL_SUCCESS;
}
