/* Does jobs of the command line, with its flags, so that scripts/test-c can compare the bytes.
 *
 *     jobs motion|flow|decode|devices FILE [--FLAG VALUE]...
 *
 * It writes the bare numbers of the array that --array names, or the pixels. With `--calls pairs` it uses no stream.
 */

#include "support.h"

static char **flags;

static const char *flag(const char *name) {
    for (char **at = flags; *at; at++) {
        if (!strcmp(*at, name)) return at[1] ? at[1] : "";
    }
    return NULL;
}

/* The place of the flag's value among the words, each of which ends in a space. */
static uint32_t choice(const char *name, const char *words, uint32_t otherwise) {
    const char *value = flag(name);
    for (uint32_t place = 0; value; place++, words = strchr(words, ' ') + 1) {
        EXPECT(*words != 0);
        if (!strncmp(words, value, strlen(value)) && words[strlen(value)] == ' ') return place;
    }
    return otherwise;
}

static int32_t number(const char *name) { return flag(name) ? atoi(flag(name)) : MB_DEFAULT; }

static void two_numbers(const char *name, uint32_t *first, uint32_t *second) {
    if (flag(name)) EXPECT(sscanf(flag(name), "%ux%u", first, second) == 2);
}

static void rectangle(const char *name, mb_region *r) {
    if (flag(name)) EXPECT(sscanf(flag(name), "%u,%u,%u,%u", &r->x, &r->y, &r->width, &r->height) == 4);
}

static mb_motion_options motion_options(void) {
    OPTIONS(mb_motion_options, options);
    options.search = choice("--search", "pyramid exhaustive hardware ", options.search);
    options.preset = choice("--preset", "fast balanced accurate ", options.preset);
    options.metric = choice("--metric", "sad satd ", options.metric);
    options.range = number("--range");
    options.subpel = number("--subpel");
    options.lambda = number("--lambda");
    options.consistency = flag("--consistency");
    two_numbers("--block", &options.block_width, &options.block_height);
    rectangle("--region", &options.region);
    return options;
}

static mb_flow_options flow_options(void) {
    OPTIONS(mb_flow_options, options);
    options.preset = choice("--preset", "fast balanced accurate ", options.preset);
    return options;
}

static mb_decode_options decode_options(bool is_gray) {
    OPTIONS(mb_decode_options, options);
    if (is_gray) options.output = MB_OUTPUT_GRAY;
    options.orientation = choice("--orientation", "upright stored ", options.orientation);
    options.fit = choice("--fit", "stretch crop pad ", options.fit);
    options.entropy = choice("--entropy", "auto host device ", options.entropy);
    if (flag("--scale")) options.scale_divisor = atoi(flag("--scale") + strlen("1/"));
    rectangle("--crop", &options.crop);
    two_numbers("--resize", &options.resize_width, &options.resize_height);
    return options;
}

static void write_field(const mb_field *field) {
    uint32_t array = choice("--array", "vectors - cost zero_cost texture confidence inconsistency ", 0);
    mb_field_info info;
    OK(mb_field_get_info(field, &info));
    mb_buffer output = padded(info.columns * (array == MB_FIELD_ARRAY_VECTORS ? 8 : 4), info.rows);
    OK(mb_field_read(field, array, &output));
    finish(output, stdout);
}

static void write_flow(const mb_flow *flow, mb_plane frame) {
    uint32_t array = choice("--array", "flow confidence ", MB_FLOW_ARRAY_VECTORS);
    mb_buffer output = padded(frame.width * (array == MB_FLOW_ARRAY_VECTORS ? 8 : 4), frame.height);
    OK(mb_flow_read(flow, array, &output));
    finish(output, stdout);
}

static void write_results(mb_stream *stream, mb_status (*take)(mb_stream *, mb_pair *), mb_plane frame) {
    mb_pair pair;
    mb_status status;
    while ((status = take(stream, &pair)) == MB_OK) {
        EXPECT(!pair.field != !pair.flow && !pair.damaged);
        if (pair.field) write_field(pair.field);
        else write_flow(pair.flow, frame);
    }
    EXPECT(status == MB_EMPTY);
}

static mb_stream *open_stream(const mb_engine *engine, bool is_flow, mb_plane frame) {
    OPTIONS(mb_stream_options, options);
    options.direction = choice("--direction", "- backward forward ", options.direction);
    mb_motion_options motion = motion_options();
    mb_flow_options flow = flow_options();
    mb_stream *stream;
    if (is_flow) OK(mb_engine_flow_stream(engine, frame.width, frame.height, 8, &flow, &options, &stream));
    else OK(mb_engine_motion_stream(engine, frame.width, frame.height, 8, &motion, &options, &stream));
    return stream;
}

static void write_pair(const mb_engine *engine, bool is_flow, mb_plane earlier, mb_plane later) {
    mb_motion_options motion = motion_options();
    mb_flow_options options = flow_options();
    mb_flow *flow;
    mb_field *fields[4];
    OK(mb_flow_new(&flow));
    for (int i = 0; i < 4; i++) OK(mb_field_new(&fields[i]));
    if (is_flow) {
        OK(mb_engine_flow(engine, &earlier, &later, &options, flow));
        write_flow(flow, later);
    } else {
        if (flag("--partitions")) OK(mb_engine_estimate_partitions(engine, &later, &earlier, &motion, NULL, 0, fields));
        else OK(mb_engine_estimate_motion(engine, &later, &earlier, &motion, NULL, 0, fields[0]));
        write_field(fields[choice("--part", "16x16 16x8 8x16 8x8 ", 0)]);
    }
    for (int i = 0; i < 4; i++) mb_field_free(fields[i]);
    mb_flow_free(flow);
}

static void do_clip(const mb_engine *engine, const char *job, const char *file) {
    bool is_decode = !strcmp(job, "decode"), is_flow = !strcmp(job, "flow");
    mb_decode_options options = decode_options(!is_decode || flag("--gray"));
    mb_mjpeg_reader *reader;
    mb_stream *stream = NULL;
    mb_plane earlier = {0};
    mb_jpeg jpeg;
    mb_status status;
    OK(mb_mjpeg_reader_open(file, NULL, &reader));
    while ((status = mb_mjpeg_reader_next(reader, &jpeg)) == MB_OK) {
        mb_jpeg_header header;
        OK(mb_jpeg_read_header(&jpeg, &options, &header));
        mb_buffer pixels = padded(header.row_bytes[0], header.rows[0]);
        OK(mb_engine_decode_jpeg(engine, &jpeg, &options, &pixels, header.plane_count));
        if (is_decode) {
            finish(pixels, stdout);
            continue;
        }
        mb_plane frame = {pixels.data, pixels.size, pixels.stride, header.width, header.height, 8, MB_COLOR_GRAY};
        if (!flag("--calls")) {
            if (!stream) stream = open_stream(engine, is_flow, frame);
            OK(mb_stream_push(stream, &frame));
            write_results(stream, mb_stream_pull, frame);
        } else if (earlier.data) {
            write_pair(engine, is_flow, earlier, frame);
        }
        free((void *)earlier.data);
        earlier = frame;
    }
    EXPECT(status == MB_EMPTY);
    if (stream) write_results(stream, mb_stream_drain, earlier);
    free((void *)earlier.data);
    mb_stream_free(stream);
    mb_mjpeg_reader_free(reader);
}

/* Prints the keys of `macroblock devices --json` that both have, a line for each device or problem. */
static void list_devices(const mb_engine *engine) {
    const char *backends[] = {"", "scalar", "cpu", "opencl", "wgpu"};
    const char *statuses[] = {"chosen", "usable", "excluded", "failed"};
    mb_report *report;
    const mb_device *d;
    const mb_problem *p;
    OK(mb_engine_report(engine, &report));
    for (size_t i = 0; (d = mb_report_device(report, i)); i++) {
        printf("%d|%s|%s|%s|%s|%s|%s|%s|%s|%s\n", d->index, backends[d->backend], d->name, d->device_type, d->platform,
               d->driver, statuses[d->status], d->problem, d->reason, d->remedy);
    }
    for (size_t i = 0; (p = mb_report_problem(report, i)); i++) {
        printf("%s|%s|%s|%s\n", backends[p->backend], p->problem, p->reason, p->remedy);
    }
    mb_report_free(report);
}

int main(int argc, char **argv) {
    EXPECT(argc >= 3);
    flags = argv + 3;
    OPTIONS(mb_engine_options, options);
    options.backend = choice("--backend", "auto scalar cpu opencl wgpu ", options.backend);
    options.prefer = flag("--prefer");
    options.isolate = !flag("--untried");
    options.probe_program = flag("--probe");
    options.cache_folder = flag("--cache");
    options.driver_seconds = flag("--seconds") ? (uint32_t)number("--seconds") : 120;
    mb_engine *engine;
    OK(mb_engine_new(&options, &engine));
    if (!strcmp(argv[1], "devices")) {
        list_devices(engine);
    } else {
        do_clip(engine, argv[1], argv[2]);
        char name[512];
        OK(mb_engine_last_device(engine, name, sizeof name));
        if (flag("--backend") && !options.prefer) EXPECT(strstr(name, flag("--backend")) == name);
    }
    mb_engine_free(engine);
    return EXIT_SUCCESS;
}
