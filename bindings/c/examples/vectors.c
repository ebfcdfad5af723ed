/* Prints the block motion of a Motion-JPEG file, as `macroblock motion FILE -o - --format csv` does.
 *
 *     cc vectors.c $(pkg-config --cflags --libs macroblock) -o vectors
 *     ./vectors camera.avi [DEVICE]
 */

#include <inttypes.h>
#include <macroblock.h>
#include <stdio.h>
#include <stdlib.h>

static mb_status check(mb_status status) {
    if (status < 0) fprintf(stderr, "vectors: %s\n", mb_last_error());
    return status;
}

static mb_status print_pair(const mb_pair *pair) {
    mb_field_info grid;
    mb_status status = check(mb_field_get_info(pair->field, &grid));
    if (status < 0) return status;
    if (pair->damaged) fprintf(stderr, "vectors: frame %" PRIu64 " or the one before is damaged\n", pair->current);

    size_t count = (size_t)grid.columns * grid.rows;
    mb_vector *vectors = malloc(count * sizeof *vectors);
    uint32_t *costs = malloc(count * sizeof *costs);
    /* If memory has run out, the calls report the null pointer. */
    mb_buffer for_vectors = {.data = vectors, .size = count * sizeof *vectors};
    mb_buffer for_costs = {.data = costs, .size = count * sizeof *costs};
    status = check(mb_field_read(pair->field, MB_FIELD_ARRAY_QUARTER_PIXELS, &for_vectors));
    if (status == MB_OK) status = check(mb_field_read(pair->field, MB_FIELD_ARRAY_COST, &for_costs));

    for (size_t i = 0; status == MB_OK && i < count; i++) {
        int width = (int)grid.block_width, height = (int)grid.block_height;
        int x = (int)(i % grid.columns) * width + width / 2, y = (int)(i / grid.columns) * height + height / 2;
        mb_vector v = vectors[i];
        printf("%" PRIu64 ",-1,%d,%d,%d,%d,%d,%d,0x0,%d,%d,4,%" PRIu32 "\n", pair->current + 1, width, height,
               x + v.x / 4, y + v.y / 4, x, y, v.x, v.y, costs[i]);
    }
    free(vectors);
    free(costs);
    return status;
}

/* Prints what `take`, which is mb_stream_pull or mb_stream_drain, has to give. */
static mb_status print_results(mb_stream *stream, mb_status (*take)(mb_stream *, mb_pair *)) {
    mb_pair pair;
    mb_status status;
    while ((status = check(take(stream, &pair))) == MB_OK) {
        if ((status = print_pair(&pair)) < 0) break;
    }
    return status;
}

/* The stream is made when the first frame has told its size. */
static mb_status follow(const mb_engine *engine, mb_mjpeg_reader *reader, mb_stream **stream) {
    mb_jpeg frame;
    mb_status status;
    while ((status = check(mb_mjpeg_reader_next(reader, &frame))) == MB_OK) {
        if (!*stream) {
            mb_jpeg_header header;
            if ((status = check(mb_jpeg_read_header(&frame, NULL, &header))) < 0) return status;
            status = check(mb_engine_motion_stream(engine, header.width, header.height, 8, NULL, NULL, stream));
            if (status < 0) return status;
        }
        /* On a GPU the frame is decoded and searched there, and its pixels never come back. */
        if ((status = check(mb_stream_push_jpeg(*stream, &frame, NULL))) < 0) return status;
        if ((status = print_results(*stream, mb_stream_pull)) < 0) return status;
    }
    return status < 0 || !*stream ? status : print_results(*stream, mb_stream_drain);
}

int main(int argc, char **argv) {
    if (argc != 2 && argc != 3) {
        fputs("usage: vectors FILE [DEVICE]\n", stderr);
        return 2;
    }
    mb_engine_options options;
    mb_engine_options_init(&options, sizeof options);
    if (argc == 3) options.device_name = argv[2];

    mb_engine *engine = NULL;
    mb_mjpeg_reader *reader = NULL;
    mb_stream *stream = NULL;
    mb_status status = check(mb_engine_new(&options, &engine));
    if (status == MB_OK) status = check(mb_mjpeg_reader_open(argv[1], NULL, &reader));
    if (status == MB_OK) {
        puts("framenum,source,blockw,blockh,srcx,srcy,dstx,dsty,flags,motion_x,motion_y,motion_scale,cost");
        status = follow(engine, reader, &stream);
    }
    mb_stream_free(stream);
    mb_mjpeg_reader_free(reader);
    mb_engine_free(engine);
    return status < 0 || fflush(stdout) != 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
