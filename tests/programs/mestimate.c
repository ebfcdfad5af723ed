/* Runs a libavfilter graph that ends in "buffersink@out", and prints each backward motion vector
 * as "frame block_x block_y dx dy". FFmpeg's own programs cannot print them. */
#include <libavfilter/avfilter.h>
#include <libavfilter/buffersink.h>
#include <libavutil/motion_vector.h>
#include <stdio.h>

int main(int argc, char **argv) {
    AVFilterGraph *graph = avfilter_graph_alloc();
    if (argc != 2 || avfilter_graph_parse_ptr(graph, argv[1], NULL, NULL, NULL) < 0 ||
        avfilter_graph_config(graph, NULL) < 0)
        return 1;
    AVFilterContext *sink = avfilter_graph_get_filter(graph, "buffersink@out");
    AVFrame *frame = av_frame_alloc();
    for (int index = 0; sink && av_buffersink_get_frame(sink, frame) >= 0; index++) {
        AVFrameSideData *side = av_frame_get_side_data(frame, AV_FRAME_DATA_MOTION_VECTORS);
        for (size_t i = 0; side && i < side->size / sizeof(AVMotionVector); i++) {
            const AVMotionVector *v = (const AVMotionVector *)side->data + i;
            if (v->source < 0)
                printf("%d %d %d %d %d\n", index, v->dst_x - v->w / 2, v->dst_y - v->h / 2,
                       v->src_x - v->dst_x, v->src_y - v->dst_y);
        }
        av_frame_unref(frame);
    }
    return !sink;
}
