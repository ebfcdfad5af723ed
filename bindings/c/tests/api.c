/* What the header promises: known answers, errors, options of other releases, lifetimes and threads.
 *
 *     api PICTURE.jpg     a 4:2:0 picture of at least 32x32 pixels
 */

#include <math.h>
#include <pthread.h>

#include "support.h"

enum { WIDTH = 100, HEIGHT = 70, COLUMNS = 7, ROWS = 5 };

static mb_engine *engine;
static mb_jpeg picture;

/* A texture that has moved `shift` pixels to the right. */
static mb_plane scene(int shift, uint32_t bit_depth) {
    mb_buffer buffer = padded(WIDTH * (bit_depth > 8 ? 2 : 1), HEIGHT);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            double u = x - shift;
            double level = 128 + 50 * sin(u * u / 300 + y / 5.0) + 50 * cos(y * y / 170.0 - u / 3);
            if (bit_depth > 8) ((uint16_t *)row(buffer, y))[x] = (uint16_t)ldexp(level, (int)bit_depth - 8);
            else ((uint8_t *)row(buffer, y))[x] = (uint8_t)level;
        }
    }
    return (mb_plane){buffer.data, buffer.size, buffer.stride, WIDTH, HEIGHT, bit_depth, MB_COLOR_GRAY};
}

static void free_planes(mb_plane first, mb_plane second) {
    free((void *)first.data);
    free((void *)second.data);
}

static mb_vector middle_vector(const mb_field *field) {
    mb_vector vectors[ROWS][COLUMNS];
    OK(mb_field_read(field, MB_FIELD_ARRAY_QUARTER_PIXELS, &(mb_buffer){vectors, sizeof vectors, 0}));
    return vectors[2][3];
}

static long middle_flow(const mb_flow *flow) {
    mb_buffer output = padded(WIDTH * 2 * sizeof(float), HEIGHT);
    OK(mb_flow_read(flow, MB_FLOW_ARRAY_VECTORS, &output));
    const float *vector = (float *)row(output, HEIGHT / 2) + WIDTH / 2 * 2;
    long right = lroundf(vector[0]);
    EXPECT(lroundf(vector[1]) == 0);
    finish(output, NULL);
    return right;
}

static void motion_points_back_and_flow_forward(uint32_t bit_depth) {
    mb_plane earlier = scene(0, bit_depth), later = scene(3, bit_depth);
    mb_field *field;
    mb_flow *flow;
    OK(mb_field_new(&field));
    OK(mb_engine_estimate_motion(engine, &later, &earlier, NULL, NULL, 0, field));
    EXPECT(middle_vector(field).x == -12 && middle_vector(field).y == 0);

    OK(mb_flow_new(&flow));
    OPTIONS(mb_flow_options, options);
    options.both_directions = true;
    OK(mb_engine_flow(engine, &earlier, &later, &options, flow));
    EXPECT(middle_flow(flow) == 3 && middle_flow(mb_flow_reverse(flow)) == -3);
    uint8_t hidden[HEIGHT][WIDTH];
    OK(mb_flow_read(flow, MB_FLOW_ARRAY_OCCLUSION, &(mb_buffer){hidden, sizeof hidden, 0}));
    EXPECT(hidden[HEIGHT / 2][WIDTH - 1] == 255 && hidden[HEIGHT / 2][WIDTH / 2] == 0);

    OK(mb_engine_flow(engine, &earlier, &later, NULL, flow));
    EXPECT(!mb_flow_reverse(flow));
    INVALID(mb_flow_read(flow, MB_FLOW_ARRAY_OCCLUSION, &(mb_buffer){hidden, sizeof hidden, 0}), "both_directions");
    mb_flow_free(flow);
    mb_field_free(field);
    free_planes(earlier, later);
}

static void predictors_move_the_window(void) {
    mb_plane earlier = scene(0, 8), later = scene(9, 8);
    mb_vector predictors[ROWS * COLUMNS];
    for (int i = 0; i < ROWS * COLUMNS; i++) predictors[i] = (mb_vector){-32, 0};
    OPTIONS(mb_motion_options, options);
    options.search = MB_SEARCH_EXHAUSTIVE;
    options.range = 1;
    mb_field *field;
    OK(mb_field_new(&field));
    OK(mb_engine_estimate_motion(engine, &later, &earlier, &options, predictors, ROWS * COLUMNS, field));
    EXPECT(middle_vector(field).x == -36);
    INVALID(mb_engine_estimate_motion(engine, &later, &earlier, &options, predictors, 3, field), "there are 3");
    INVALID(mb_engine_estimate_motion(engine, &later, &earlier, &options, NULL, 3, field), "`predictors` is null");

    mb_stream *stream;
    mb_pair pair;
    OK(mb_engine_motion_stream(engine, WIDTH, HEIGHT, 8, &options, NULL, &stream));
    OK(mb_stream_set_predictors(stream, predictors, ROWS * COLUMNS));
    OK(mb_stream_push(stream, &earlier));
    OK(mb_stream_push(stream, &later));
    OK(mb_stream_drain(stream, &pair));
    EXPECT(middle_vector(pair.field).x == -36);
    mb_stream_free(stream);

    options.region = (mb_region){40, 20, 20, 10};
    options.block_height = 8;
    mb_field_info info;
    OK(mb_engine_estimate_motion(engine, &later, &earlier, &options, NULL, 0, field));
    OK(mb_field_get_info(field, &info));
    EXPECT(info.origin_x == 32 && info.origin_y == 16 && info.columns == 2 && info.rows == 2);
    EXPECT(info.block_width == 16 && info.block_height == 8);
    mb_field_free(field);
    free_planes(earlier, later);
}

static double exact_sample(const int16_t *block, const uint16_t *quantisers, int x, int y) {
    double sum = 0, step = acos(-1) / 16;
    for (int i = 0; i < 64; i++) {
        int u = i % 8, v = i / 8;
        double weight = (u ? 1 : sqrt(0.5)) * (v ? 1 : sqrt(0.5)) / 4;
        sum += weight * block[i] * quantisers[i] * cos((2 * x + 1) * u * step) * cos((2 * y + 1) * v * step);
    }
    return sum;
}

static void the_idct_follows_its_formula(void) {
    mb_buffer blocks = padded(3 * 64 * sizeof(int16_t), 2);
    mb_coefficients input = {blocks.data, blocks.size, blocks.stride, 21, 13, {0}};
    for (int i = 0; i < 64; i++) input.quant_table[i] = (uint16_t)(1 + i % 5);
    for (int i = 0; i < 2 * 192; i++) ((int16_t *)row(blocks, i / 192))[i % 192] = (int16_t)(i * i % 11 - 4);
    mb_buffer samples = padded(21, 13), residuals = padded(21 * sizeof(int16_t), 13), eighth = padded(3, 2);
    OK(mb_engine_idct(engine, &input, 1, &samples));
    OK(mb_engine_idct(engine, &input, 8, &eighth));
    OK(mb_engine_idct_residuals(engine, &input, &residuals));
    for (int y = 0; y < 13; y++) {
        for (int x = 0; x < 21; x++) {
            const int16_t *block = (int16_t *)row(blocks, y / 8) + x / 8 * 64;
            double exact = exact_sample(block, input.quant_table, x % 8, y % 8);
            EXPECT(fabs(((uint8_t *)row(samples, y))[x] - 128 - exact) <= 1);
            EXPECT(fabs(((int16_t *)row(residuals, y))[x] - exact) <= 1);
            EXPECT(fabs(((uint8_t *)row(eighth, y / 8))[x / 8] - 128 - block[0] / 8.0) <= 0.5);
        }
    }
    INVALID(mb_engine_idct(NULL, &input, 1, &samples), "`engine` is null");
    INVALID(mb_engine_idct(engine, NULL, 1, &samples), "`input` is null");
    INVALID(mb_engine_idct(engine, &input, 1, NULL), "`output` is null");
    INVALID(mb_engine_idct(engine, &input, 3, &samples), "1, 2, 4 or 8");
    INVALID(mb_engine_idct(engine, &input, 4, &eighth), "`output` has");
    INVALID(mb_engine_idct_residuals(NULL, &input, &residuals), "`engine` is null");
    INVALID(mb_engine_idct_residuals(engine, &input, &(mb_buffer){blocks.data, blocks.size, 0}), "overlaps");
    input.size--;
    INVALID(mb_engine_idct(engine, &input, 1, &samples), "`input` has");
    input.width = input.height = UINT32_MAX;
    INVALID(mb_engine_idct(engine, &input, 1, &samples), "`input` has");
    mb_buffer all[] = {blocks, samples, residuals, eighth};
    for (int i = 0; i < 4; i++) finish(all[i], NULL);
}

static mb_buffer decoded(mb_output output, mb_jpeg_header *header) {
    OPTIONS(mb_decode_options, options);
    options.output = output;
    OK(mb_jpeg_read_header(&picture, &options, header));
    mb_buffer pixels = padded(header->row_bytes[0], header->rows[0]);
    OK(mb_engine_decode_jpeg(engine, &picture, &options, &pixels, 1));
    return pixels;
}

static void the_outputs_of_a_picture_agree(void) {
    mb_jpeg_header header;
    mb_buffer rgb = decoded(MB_OUTPUT_RGB, &header), rgba = decoded(MB_OUTPUT_RGBA, &header);
    mb_buffer bgr = decoded(MB_OUTPUT_BGR, &header), gray = decoded(MB_OUTPUT_GRAY, &header), planes[3];
    OPTIONS(mb_decode_options, options);
    options.output = MB_OUTPUT_PLANES;
    OK(mb_jpeg_read_header(&picture, &options, &header));
    EXPECT(header.plane_count == 3 && header.color_space == MB_COLOR_SPACE_YCBCR && header.bit_depth == 8);
    EXPECT(header.row_bytes[2] == (header.width + 1) / 2 && header.rows[2] == (header.height + 1) / 2);
    for (int i = 0; i < 3; i++) planes[i] = padded(header.row_bytes[i], header.rows[i]);
    OK(mb_engine_decode_jpeg(engine, &picture, &options, planes, 3));
    for (size_t y = 0; y < header.height; y++) {
        const uint8_t *three = row(rgb, y), *four = row(rgba, y), *reversed = row(bgr, y);
        EXPECT(!memcmp(row(gray, y), row(planes[0], y), header.width));
        for (size_t x = 0; x < header.width; x++, three += 3, four += 4, reversed += 3) {
            EXPECT(!memcmp(three, four, 3) && four[3] == 255 && reversed[0] == three[2] && reversed[2] == three[0]);
        }
    }
    INVALID(mb_engine_decode_jpeg(engine, &picture, &options, planes, 1), "`output_count` must be 3");
    INVALID(mb_engine_decode_jpeg(engine, &picture, &options, (mb_buffer[]){gray, planes[1], planes[1]}, 3), "overlaps");
    mb_buffer all[] = {rgb, rgba, bgr, gray, planes[0], planes[1], planes[2]};
    for (int i = 0; i < 7; i++) finish(all[i], NULL);
}

static void bad_pictures_are_named(void) {
    mb_jpeg_header header;
    mb_buffer pixels = decoded(MB_OUTPUT_RGB, &header), short_one = pixels;
    mb_jpeg cut = picture, text = {.data = (const uint8_t *)"no picture", .size = 10};
    cut.size = picture.size * 3 / 4;
    short_one.size--;
    FAILS(mb_engine_decode_jpeg(engine, &cut, NULL, &pixels, 1), MB_DAMAGED, "missing");
    FAILS(mb_engine_decode_jpeg(engine, &text, NULL, &pixels, 1), MB_ERROR_INVALID_DATA, "not a JPEG");
    INVALID(mb_engine_decode_jpeg(engine, &picture, NULL, &short_one, 1), "`outputs[0]` has");
    INVALID(mb_engine_decode_jpeg(NULL, &picture, NULL, &pixels, 1), "`engine` is null");
    INVALID(mb_engine_decode_jpeg(engine, NULL, NULL, &pixels, 1), "`jpeg` is null");
    INVALID(mb_engine_decode_jpeg(engine, &(mb_jpeg){.size = 9}, NULL, &pixels, 1), "`jpeg->data` is null");
    INVALID(mb_engine_decode_jpeg(engine, &picture, NULL, NULL, 1), "`outputs` is null");
    INVALID(mb_jpeg_read_header(&picture, NULL, NULL), "`header` is null");

    OPTIONS(mb_decode_options, defaults);
    mb_decode_options strict = defaults, pixels_limited = defaults, scans_limited = defaults, bytes_limited = defaults;
    strict.strict = true;
    pixels_limited.max_pixels = bytes_limited.max_frame_bytes = 100;
    scans_limited.max_scans = 0;
    FAILS(mb_engine_decode_jpeg(engine, &cut, &strict, &pixels, 1), MB_ERROR_INVALID_DATA, "damaged");
    FAILS(mb_engine_decode_jpeg(engine, &picture, &pixels_limited, &pixels, 1), MB_ERROR_LIMIT_EXCEEDED, "pixels");
    FAILS(mb_engine_decode_jpeg(engine, &picture, &scans_limited, &pixels, 1), MB_ERROR_LIMIT_EXCEEDED, "scans");
    FAILS(mb_engine_decode_jpeg(engine, &picture, &bytes_limited, &pixels, 1), MB_ERROR_LIMIT_EXCEEDED, "bytes");

    mb_stream *stream;
    mb_pair pair;
    OK(mb_engine_motion_stream(engine, header.width, header.height, 8, NULL, NULL, &stream));
    const mb_jpeg *frames[] = {&picture, &cut, &picture, &picture};
    OK(mb_stream_push_jpeg(stream, frames[0], NULL));
    FAILS(mb_stream_push_jpeg(stream, &text, NULL), MB_ERROR_INVALID_DATA, "not a JPEG");
    for (uint64_t number = 1; number < 4; number++) {
        OK(mb_stream_push_jpeg(stream, frames[number], NULL));
        OK(mb_stream_drain(stream, &pair));
        EXPECT(pair.current == number && pair.damaged == (number < 3));
    }
    mb_stream_free(stream);
    finish(pixels, NULL);
}

static void colour_frames_give_their_luma(void) {
    mb_plane earlier = scene(0, 8), later = scene(3, 8);
    static uint8_t pixels[HEIGHT][WIDTH][4];
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) memset(pixels[y][x], ((const uint8_t *)later.data)[y * later.stride + x], 3);
    }
    mb_plane colour = {pixels, sizeof pixels, 0, WIDTH, HEIGHT, 8, MB_COLOR_BGRA};
    mb_field *field;
    OK(mb_field_new(&field));
    OK(mb_engine_estimate_motion(engine, &colour, &earlier, NULL, NULL, 0, field));
    EXPECT(middle_vector(field).x == -12 && middle_vector(field).y == 0);
    mb_field_free(field);
    free_planes(earlier, later);
}

static void bad_planes_are_refused(void) {
    mb_plane good = scene(0, 8), deep = scene(0, 10);
    mb_field *field;
    mb_flow *flow;
    mb_stream *stream;
    OK(mb_field_new(&field));
    OK(mb_flow_new(&flow));
    OK(mb_engine_flow_stream(engine, WIDTH, HEIGHT, 8, NULL, NULL, &stream));
    const struct {
        mb_plane plane;
        const char *text;
    } cases[] = {
        {{NULL, good.size, good.stride, WIDTH, HEIGHT, 8, MB_COLOR_GRAY}, "null data"},
        {{good.data, good.size - 1, good.stride, WIDTH, HEIGHT, 8, MB_COLOR_GRAY}, "need"},
        {{good.data, good.size, WIDTH - 1, WIDTH, HEIGHT, 8, MB_COLOR_GRAY}, "stride of 99"},
        {{good.data, SIZE_MAX, (size_t)-WIDTH, WIDTH, HEIGHT, 8, MB_COLOR_GRAY}, "negative stride"},
        {{good.data, SIZE_MAX, SIZE_MAX / 4, WIDTH, HEIGHT, 8, MB_COLOR_GRAY}, "need"},
        {{good.data, good.size, 0, 0, HEIGHT, 8, MB_COLOR_GRAY}, "no samples"},
        {{good.data, good.size, 0, WIDTH, HEIGHT, 0, MB_COLOR_GRAY}, "8 to 16 bits"},
        {{good.data, good.size, 0, WIDTH, HEIGHT - 1, 8, MB_COLOR_GRAY}, "100x69"},
        {{(const char *)deep.data + 1, deep.size - 1, 0, WIDTH, HEIGHT, 10, MB_COLOR_GRAY}, "multiples of 2"},
        {{good.data, good.size, good.stride, WIDTH, HEIGHT, 8, 0}, "0 is no mb_color"},
        {{good.data, good.size, good.stride, WIDTH, HEIGHT, 8, MB_COLOR_RGB}, "a row has 300"},
        {deep, ""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const mb_plane *bad = &cases[i].plane;
        INVALID(mb_engine_estimate_motion(engine, bad, &good, NULL, NULL, 0, field), cases[i].text);
        INVALID(mb_engine_flow(engine, &good, bad, NULL, flow), cases[i].text);
        INVALID(mb_stream_push(stream, bad), cases[i].text);
    }
    mb_plane huge = {good.data, good.size, 0, 70000, 1, 8, MB_COLOR_GRAY};
    FAILS(mb_engine_flow(engine, &huge, &huge, NULL, flow), MB_ERROR_LIMIT_EXCEEDED, "65536");

    uint32_t costs[ROWS * COLUMNS];
    mb_buffer enough = {costs, sizeof costs, 0}, short_one = {costs, sizeof costs - 1, 0};
    INVALID(mb_field_read(field, MB_FIELD_ARRAY_COST, &enough), "no search");
    INVALID(mb_flow_read(flow, MB_FLOW_ARRAY_VECTORS, &enough), "no call");
    OK(mb_engine_estimate_motion(engine, &good, &good, NULL, NULL, 0, field));
    OK(mb_engine_flow(engine, &good, &good, NULL, flow));
    INVALID(mb_field_read(field, MB_FIELD_ARRAY_COST, &short_one), "has 139 bytes");
    INVALID(mb_flow_read(flow, MB_FLOW_ARRAY_CONFIDENCE, &enough), "has 140 bytes");
    INVALID(mb_field_read(field, MB_FIELD_ARRAY_INCONSISTENCY, &enough), "consistency");
    INVALID(mb_field_read(field, 99, &enough), "99 is no mb_field_array");
    INVALID(mb_field_read(field, MB_FIELD_ARRAY_COST, NULL), "`output` is null");
    INVALID(mb_field_get_info(field, NULL), "`info` is null");
    INVALID(mb_engine_estimate_motion(NULL, &good, &good, NULL, NULL, 0, field), "`engine` is null");
    INVALID(mb_engine_estimate_motion(engine, NULL, &good, NULL, NULL, 0, field), "`current` is null");
    INVALID(mb_engine_estimate_motion(engine, &good, NULL, NULL, NULL, 0, field), "`reference` is null");
    INVALID(mb_engine_estimate_motion(engine, &good, &good, NULL, NULL, 0, NULL), "`field` is null");
    INVALID(mb_engine_estimate_partitions(engine, &good, &good, NULL, NULL, 0, NULL), "`fields` is null");
    mb_field *same[] = {field, field, field, field};
    INVALID(mb_engine_estimate_partitions(engine, &good, &good, NULL, NULL, 0, same), "four different");
    INVALID(mb_engine_flow(engine, &good, &good, NULL, NULL), "`flow` is null");
    INVALID(mb_stream_push(stream, NULL), "`frame` is null");
    INVALID(mb_stream_pull(stream, NULL), "`pair` is null");
    INVALID(mb_stream_set_predictors(stream, NULL, 0), "no predictors");
    char name[3];
    INVALID(mb_stream_device(stream, name, sizeof name), "has 3 bytes");
    INVALID(mb_engine_last_device(engine, NULL, 99), "`name` is null");
    mb_stream_free(stream);
    mb_flow_free(flow);
    mb_field_free(field);
    free_planes(good, deep);
}

static void null_handles_are_refused(void) {
    mb_pair pair;
    mb_jpeg jpeg;
    char name[99];
    mb_stream *stream = (mb_stream *)name;
    mb_report *report;
    mb_mjpeg_reader *reader;
    INVALID(mb_engine_new(NULL, NULL), "`engine` is null");
    INVALID(mb_engine_options_init(NULL, 8), "`options` is null");
    INVALID(mb_engine_report(NULL, &report), "`engine` is null");
    INVALID(mb_engine_last_device(NULL, name, sizeof name), "`engine` is null");
    INVALID(mb_report_new(NULL, NULL), "`report` is null");
    INVALID(mb_field_new(NULL), "`field` is null");
    INVALID(mb_field_read(NULL, 0, NULL), "`field` is null");
    INVALID(mb_flow_new(NULL), "`flow` is null");
    INVALID(mb_flow_read(NULL, 0, NULL), "`flow` is null");
    INVALID(mb_engine_motion_stream(NULL, 16, 16, 8, NULL, NULL, &stream), "`engine` is null");
    EXPECT(!stream && !report);
    INVALID(mb_engine_flow_stream(engine, 16, 16, 8, NULL, NULL, NULL), "`stream` is null");
    INVALID(mb_stream_push(NULL, NULL), "`stream` is null");
    INVALID(mb_stream_push_jpeg(NULL, &picture, NULL), "`stream` is null");
    INVALID(mb_stream_set_predictors(NULL, NULL, 0), "`stream` is null");
    INVALID(mb_stream_pull(NULL, &pair), "`stream` is null");
    INVALID(mb_stream_drain(NULL, &pair), "`stream` is null");
    INVALID(mb_stream_device(NULL, name, sizeof name), "`stream` is null");
    INVALID(mb_mjpeg_reader_open(NULL, NULL, &reader), "`file` is null");
    INVALID(mb_mjpeg_reader_from_memory(NULL, 1, NULL, &reader), "`data` is null");
    INVALID(mb_mjpeg_reader_new(NULL, NULL, NULL, &reader), "`read` is null");
    INVALID(mb_mjpeg_reader_next(NULL, &jpeg), "`reader` is null");
    EXPECT(!mb_report_device(NULL, 0) && !mb_report_problem(NULL, 0) && !mb_flow_reverse(NULL));
    mb_engine_free(NULL);
    mb_report_free(NULL);
    mb_field_free(NULL);
    mb_flow_free(NULL);
    mb_stream_free(NULL);
    mb_mjpeg_reader_free(NULL);
}

static mb_status open_and_close(const mb_motion_options *options) {
    mb_stream *stream;
    mb_status status = mb_engine_motion_stream(engine, 32, 32, 8, options, NULL, &stream);
    mb_stream_free(stream);
    return status;
}

static void options_of_other_releases_work(void) {
    /* The sanitizer sees any access to the fields that this older program lacks. */
    size_t old_size = offsetof(mb_motion_options, block_width);
    void *older = malloc(old_size);
    OK(mb_motion_options_init(older, old_size));
    OK(open_and_close(older));
    INVALID(mb_motion_options_init(older, sizeof(void *)), "is not the size");
    free(older);

    struct {
        mb_motion_options known;
        uint64_t added;
    } newer = {.added = 7};
    OK(mb_motion_options_init((void *)&newer, sizeof newer));
    OK(open_and_close(&newer.known));
    newer.added = 1;
    FAILS(open_and_close(&newer.known), MB_ERROR_UNSUPPORTED, "newer macroblock");

    INVALID(open_and_close(&(mb_motion_options){0}), "call mb_motion_options_init");
    OPTIONS(mb_motion_options, options);
    options.search = 3;
    INVALID(open_and_close(&options), "3 is no mb_search");
    options.search = MB_SEARCH_EXHAUSTIVE;
    options.range = -2;
    INVALID(open_and_close(&options), "`range` is -2");
    options.range = 129;
    FAILS(open_and_close(&options), MB_ERROR_LIMIT_EXCEEDED, "128");

    /* A field that is added in the padding at the end would find an older program's rubbish there. */
#define ENDS_WITH(type, field) EXPECT(offsetof(type, field) + sizeof((type *)0)->field == sizeof(type))
    ENDS_WITH(mb_engine_options, reserved);
    ENDS_WITH(mb_motion_options, reserved);
    ENDS_WITH(mb_flow_options, reserved);
    ENDS_WITH(mb_decode_options, reserved);
    ENDS_WITH(mb_stream_options, expected_frames);
}

static void count_stand_ins(void *user, uint32_t event, const char *message) {
    *(int *)user += event == MB_EVENT_NO_HARDWARE_SEARCH && strstr(message, "exhaustive");
}

static void an_engine_obeys_its_options(void) {
    OPTIONS(mb_engine_options, options);
    mb_engine *own;
    mb_report *report;
    options.excluded_backends = 1u << MB_BACKEND_OPENCL | 1u << MB_BACKEND_WGPU;
    options.device_name = "no such card";
    FAILS(mb_engine_new(&options, &own), MB_ERROR_UNAVAILABLE, "no such card");
    OK(mb_report_new(&options, &report));
    EXPECT(mb_report_device(report, 1)->status == MB_DEVICE_STATUS_EXCLUDED && !mb_report_device(report, 2));
    mb_report_free(report);
    options.device_name = NULL;
    options.probe_program = "no such program";
    INVALID(mb_engine_new(&options, &own), "no such program");
    options.probe_program = "picture.jpg";
    INVALID(mb_engine_new(&options, &own), "picture.jpg, which cannot be run");

    int stand_ins = 0;
    char name[99];
    options.probe_program = NULL;
    options.device_index = 0;
    options.on_event = count_stand_ins;
    options.user = &stand_ins;
    OK(mb_engine_new(&options, &own));
    EXPECT(mb_engine_last_device(own, name, sizeof name) == MB_EMPTY && !*name);
    OPTIONS(mb_motion_options, hardware);
    hardware.search = MB_SEARCH_HARDWARE;
    mb_stream *stream;
    OK(mb_engine_motion_stream(own, 32, 32, 8, &hardware, NULL, &stream));
    OK(mb_stream_device(stream, name, sizeof name));
    EXPECT(stand_ins == 1 && strstr(name, "scalar") == name);
    mb_stream_free(stream);
    mb_engine_free(own);
}

static void a_live_stream_outlives_its_engine(void) {
    mb_plane earlier = scene(0, 12), later = scene(3, 12);
    mb_engine *own;
    mb_stream *stream;
    mb_pair pair;
    OPTIONS(mb_stream_options, options);
    options.delay = 0;
    OK(mb_engine_new(NULL, &own));
    OK(mb_engine_flow_stream(own, WIDTH, HEIGHT, 12, NULL, &options, &stream));
    mb_engine_free(own);
    OK(mb_stream_push(stream, &earlier));
    EXPECT(mb_stream_pull(stream, &pair) == MB_EMPTY);
    OK(mb_stream_push(stream, &later));
    INVALID(mb_stream_push(stream, &later), "full");
    free_planes(earlier, later);
    OK(mb_stream_pull(stream, &pair));
    EXPECT(pair.current == 0 && pair.reference == 1 && !pair.field && middle_flow(pair.flow) == 3);
    EXPECT(mb_stream_drain(stream, &pair) == MB_EMPTY);
    mb_stream_free(stream);
}

static ptrdiff_t claim(void *count, uint8_t *buffer, size_t size) {
    memset(buffer, 0, size);
    return *(ptrdiff_t *)count;
}

static void readers_report_their_faults(void) {
    mb_mjpeg_reader *reader;
    mb_jpeg frame;
    FAILS(mb_mjpeg_reader_open("absent.avi", NULL, &reader), MB_ERROR_IO, "absent.avi: ");
    FAILS(mb_mjpeg_reader_new(claim, &(ptrdiff_t){-1}, NULL, &reader), MB_ERROR_IO, "gave -1");
    FAILS(mb_mjpeg_reader_new(claim, &(ptrdiff_t){PTRDIFF_MAX}, NULL, &reader), MB_ERROR_IO, "callback gave");
    OK(mb_mjpeg_reader_from_memory(picture.data, picture.size, NULL, &reader));
    INVALID(mb_mjpeg_reader_next(reader, NULL), "`jpeg` is null");
    OK(mb_mjpeg_reader_next(reader, &frame));
    EXPECT(frame.size == picture.size && !memcmp(frame.data, picture.data, frame.size));
    EXPECT(mb_mjpeg_reader_next(reader, &frame) == MB_EMPTY);
    mb_mjpeg_reader_free(reader);
}

static void *work(void *unused) {
    EXPECT(!*mb_last_error());
    motion_points_back_and_flow_forward(8);
    return unused;
}

static void threads_share_an_engine_and_no_message(void) {
    pthread_t threads[3];
    INVALID(mb_field_new(NULL), "`field` is null");
    for (int i = 0; i < 3; i++) EXPECT(!pthread_create(&threads[i], NULL, work, NULL));
    for (int i = 0; i < 3; i++) EXPECT(!pthread_join(threads[i], NULL));
    EXPECT(!strcmp(mb_last_error(), "`field` is null"));
}

int main(int argc, char **argv) {
    static uint8_t bytes[1 << 16];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    EXPECT(file != NULL);
    picture = (mb_jpeg){.data = bytes, .size = fread(bytes, 1, sizeof bytes, file)};
    fclose(file);
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", MACROBLOCK_MAJOR, MACROBLOCK_MINOR, MACROBLOCK_PATCH);
    EXPECT(!strcmp(mb_version(), version));

    mb_answer_probe();
    OK(mb_engine_new(NULL, &engine));
    motion_points_back_and_flow_forward(10);
    predictors_move_the_window();
    the_idct_follows_its_formula();
    the_outputs_of_a_picture_agree();
    bad_pictures_are_named();
    colour_frames_give_their_luma();
    bad_planes_are_refused();
    null_handles_are_refused();
    options_of_other_releases_work();
    an_engine_obeys_its_options();
    a_live_stream_outlives_its_engine();
    readers_report_their_faults();
    threads_share_an_engine_and_no_message();
    mb_engine_free(engine);
    return EXIT_SUCCESS;
}
