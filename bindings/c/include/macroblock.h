/*
 * macroblock: block motion, optical flow, the 8x8 IDCT and JPEG decoding, with the same bytes from
 * CPU and GPU. MIT or Apache-2.0. The manual page is docs/c.md.
 *
 * Errors
 *   A negative mb_status is a failure, and mb_last_error() has its message. A null pointer, a short
 *   buffer and a number that is not in its enumeration are failures. No Rust panic leaves a call.
 *   A call that fails to make a handle sets it to NULL.
 *
 * Ownership
 *   A call that gives a handle through `T **` makes it the caller's, who passes it to T_free once.
 *   T_free(NULL) does nothing. Handles may be freed in any order: a stream keeps its engine alive.
 *   Free all engines and streams before the process exits, since a GPU may be starting on a thread.
 *   A const pointer that the library gives is only lent, and its comment says for how long.
 *   The caller's memory and strings stay the caller's, and are used only during the call. The
 *   exceptions are callbacks with their `user` pointers, and mb_mjpeg_reader_from_memory.
 *
 * Threads
 *   Any number of threads may use a handle at once through calls that take it as const. That is
 *   every call on an mb_engine. A call that takes a handle without const needs it for itself. Every
 *   handle may move between threads. After fork(), a child must not use its parent's handles.
 *   A callback must return: it may not throw, or call longjmp.
 *
 * Options
 *   Fill each options struct with its _init call, and then change what you need. NULL stands for
 *   the defaults. Later releases add fields at the end, and `struct_size` tells the library which
 *   ones the caller knows. Other structs that the caller allocates never change.
 */

#ifndef MACROBLOCK_H
#define MACROBLOCK_H

/* Generated from bindings/c/src. `scripts/test-c --update` writes it again. */
#define MACROBLOCK_MAJOR 0
#define MACROBLOCK_MINOR 2
#define MACROBLOCK_PATCH 0


#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * Leaves a number to the library, where 0 is a value like any other.
 */
#define MB_DEFAULT -1

/**
 * How a call went. Failures are negative. A later release may add more of those.
 *
 */
enum mb_status
#ifdef __cplusplus
  : int32_t
#endif // __cplusplus
 {
    /**
     * The call did its job.
     */
    MB_OK = 0,
    /**
     * There is no result now: a stream has none to give, or a reader is at its end.
     */
    MB_EMPTY = 1,
    /**
     * The picture was decoded, but it is damaged, and some pixels are lost or guessed.
     */
    MB_DAMAGED = 2,
    /**
     * The arguments contradict each other or this header.
     */
    MB_ERROR_INVALID_ARGUMENT = -1,
    /**
     * The data are damaged, or are in another format.
     */
    MB_ERROR_INVALID_DATA = -2,
    /**
     * The request is valid, but this library or this backend does not implement it.
     */
    MB_ERROR_UNSUPPORTED = -3,
    /**
     * The input is past one of the stated limits.
     */
    MB_ERROR_LIMIT_EXCEEDED = -4,
    /**
     * Reading failed.
     */
    MB_ERROR_IO = -5,
    /**
     * The backend or device that was asked for cannot be opened.
     */
    MB_ERROR_UNAVAILABLE = -6,
    /**
     * A driver call failed, and there was nothing to fall back to.
     */
    MB_ERROR_DEVICE = -7,
    /**
     * Host or device memory ran out.
     */
    MB_ERROR_OUT_OF_MEMORY = -8,
    /**
     * The library has a bug. Free the handles that the call took, and please report the message.
     */
    MB_ERROR_INTERNAL = -9,
};
#ifndef __cplusplus
typedef int32_t mb_status;
#endif // __cplusplus

/**
 * A family of devices.
 */
enum mb_backend
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    /**
     * Work begins on the host, and moves to a real GPU where that pays.
     */
    MB_BACKEND_AUTO = 0,
    /**
     * Plain, slow code that specifies every result.
     */
    MB_BACKEND_SCALAR = 1,
    /**
     * SIMD and threads.
     */
    MB_BACKEND_CPU = 2,
    /**
     * OpenCL 1.2.
     */
    MB_BACKEND_OPENCL = 3,
    /**
     * Vulkan, Metal or Direct3D 12.
     */
    MB_BACKEND_WGPU = 4,
};
#ifndef __cplusplus
typedef uint32_t mb_backend;
#endif // __cplusplus

/**
 * Whether a device is used.
 */
enum mb_device_status
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    /**
     * It does the largest jobs.
     */
    MB_DEVICE_STATUS_CHOSEN = 0,
    /**
     * It opened and passed its test, but another device ranks higher.
     */
    MB_DEVICE_STATUS_USABLE = 1,
    /**
     * The options rule it out, so it was not opened.
     */
    MB_DEVICE_STATUS_EXCLUDED = 2,
    /**
     * It cannot be used.
     */
    MB_DEVICE_STATUS_FAILED = 3,
};
#ifndef __cplusplus
typedef uint32_t mb_device_status;
#endif // __cplusplus

/**
 * What the components of a picture mean, and so what MB_OUTPUT_PLANES gives.
 */
enum mb_color_space
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    MB_COLOR_SPACE_GRAY = 0,
    MB_COLOR_SPACE_YCBCR = 1,
    MB_COLOR_SPACE_RGB = 2,
    /**
     * Four inks, stored inverted as Adobe's programs write them.
     */
    MB_COLOR_SPACE_CMYK = 3,
    MB_COLOR_SPACE_YCCK = 4,
    MB_COLOR_SPACE_OTHER = 5,
};
#ifndef __cplusplus
typedef uint32_t mb_color_space;
#endif // __cplusplus

/**
 * Something that an engine worked around. A later release may add more.
 */
enum mb_event
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    /**
     * Something else, which the message explains.
     */
    MB_EVENT_OTHER = 0,
    /**
     * A driver is broken or out of reach, so its devices were left out.
     */
    MB_EVENT_DRIVER_SKIPPED = 1,
    /**
     * A device did not open, or failed its known-answer test.
     */
    MB_EVENT_DEVICE_SKIPPED = 2,
    /**
     * A GPU would have been faster, and none is installed.
     */
    MB_EVENT_NO_GPU = 3,
    /**
     * Work that failed on one device is being redone on another.
     */
    MB_EVENT_FELL_BACK = 4,
    /**
     * An exhaustive search of the same window ran in the place of MB_SEARCH_HARDWARE.
     */
    MB_EVENT_NO_HARDWARE_SEARCH = 5,
};
#ifndef __cplusplus
typedef uint32_t mb_event;
#endif // __cplusplus

/**
 * How vectors are looked for.
 */
enum mb_search
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    /**
     * Coarse to fine. It reaches far, and aims at the real motion. A release may improve it.
     */
    MB_SEARCH_PYRAMID = 0,
    /**
     * Every offset within the range; the lowest cost wins. Its results are fixed for good.
     */
    MB_SEARCH_EXHAUSTIVE = 1,
    /**
     * Intel's motion-estimation hardware, or else an exhaustive search of the same window.
     */
    MB_SEARCH_HARDWARE = 2,
};
#ifndef __cplusplus
typedef uint32_t mb_search;
#endif // __cplusplus

/**
 * How much time the pyramid search or flow spends.
 */
enum mb_preset
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    MB_PRESET_FAST = 0,
    MB_PRESET_BALANCED = 1,
    MB_PRESET_ACCURATE = 2,
};
#ifndef __cplusplus
typedef uint32_t mb_preset;
#endif // __cplusplus

/**
 * How the error of a match is measured.
 */
enum mb_metric
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    /**
     * The sum of absolute differences.
     */
    MB_METRIC_SAD = 0,
    /**
     * Half the sum of the absolute 4x4 Hadamard transforms of the differences.
     */
    MB_METRIC_SATD = 1,
};
#ifndef __cplusplus
typedef uint32_t mb_metric;
#endif // __cplusplus

/**
 * Which of two neighbouring frames gets the vectors.
 */
enum mb_direction
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    /**
     * Backward for motion, and forward for flow.
     */
    MB_DIRECTION_DEFAULT = 0,
    /**
     * Each frame is matched against the one before it, as an encoder does.
     */
    MB_DIRECTION_BACKWARD = 1,
    /**
     * Each frame is matched against the one after it.
     */
    MB_DIRECTION_FORWARD = 2,
};
#ifndef __cplusplus
typedef uint32_t mb_direction;
#endif // __cplusplus

/**
 * What a field has for each block. These are the arrays of the command line's .npz file.
 */
enum mb_field_array
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    /**
     * Two floats: x to the right and y down, in pixels.
     */
    MB_FIELD_ARRAY_VECTORS = 0,
    /**
     * An mb_vector: the same in quarter pixels, as predictors are given.
     */
    MB_FIELD_ARRAY_QUARTER_PIXELS = 1,
    /**
     * A uint32_t: the error of the match, without any penalty.
     */
    MB_FIELD_ARRAY_COST = 2,
    /**
     * A uint32_t: the error without motion.
     */
    MB_FIELD_ARRAY_ZERO_COST = 3,
    /**
     * A uint32_t: the block's error against itself moved a pixel right, plus a pixel down.
     */
    MB_FIELD_ARRAY_TEXTURE = 4,
    /**
     * A float from 0 to 1. Above 0.5, about nine vectors in ten are right.
     */
    MB_FIELD_ARRAY_CONFIDENCE = 5,
    /**
     * A float: |x| + |y| of the vector plus the reverse one, in pixels. It needs `consistency`.
     */
    MB_FIELD_ARRAY_INCONSISTENCY = 6,
};
#ifndef __cplusplus
typedef uint32_t mb_field_array;
#endif // __cplusplus

/**
 * What flow has for each pixel.
 */
enum mb_flow_array
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    /**
     * Two floats u and v, as in OpenCV: the pixel at (x, y) is found at (x + u, y + v).
     */
    MB_FLOW_ARRAY_VECTORS = 0,
    /**
     * A float: how well the frames support the vector, from 0 to 1.
     */
    MB_FLOW_ARRAY_CONFIDENCE = 1,
    /**
     * A uint8_t: 255 if the other frame does not show the pixel, else 0. It needs `both_directions`.
     */
    MB_FLOW_ARRAY_OCCLUSION = 2,
};
#ifndef __cplusplus
typedef uint32_t mb_flow_array;
#endif // __cplusplus

/**
 * What a picture is decoded to. A 12-bit picture is rounded to 8 bits.
 */
enum mb_output
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    /**
     * Three bytes a pixel: red, green, blue.
     */
    MB_OUTPUT_RGB = 0,
    /**
     * Four bytes a pixel: red, green, blue, 255.
     */
    MB_OUTPUT_RGBA = 1,
    /**
     * Three bytes a pixel: blue, green, red.
     */
    MB_OUTPUT_BGR = 2,
    /**
     * One byte a pixel. From YCbCr this is the stored luma.
     */
    MB_OUTPUT_GRAY = 3,
    /**
     * A plane for each component, with no upsampling and no colour conversion.
     */
    MB_OUTPUT_PLANES = 4,
};
#ifndef __cplusplus
typedef uint32_t mb_output;
#endif // __cplusplus

/**
 * Which way up a picture comes out.
 */
enum mb_orientation
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    /**
     * As a viewer shows it, by its Exif orientation or its container's display matrix.
     */
    MB_ORIENTATION_UPRIGHT = 0,
    /**
     * As the file stores it, and as djpeg gives it.
     */
    MB_ORIENTATION_STORED = 1,
};
#ifndef __cplusplus
typedef uint32_t mb_orientation;
#endif // __cplusplus

/**
 * What resizing does to a picture of another shape.
 */
enum mb_fit
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    /**
     * It is distorted.
     */
    MB_FIT_STRETCH = 0,
    /**
     * It fills the size, and what sticks out on both sides is cut off.
     */
    MB_FIT_CROP = 1,
    /**
     * It lies whole in the middle, between black bars.
     */
    MB_FIT_PAD = 2,
};
#ifndef __cplusplus
typedef uint32_t mb_fit;
#endif // __cplusplus

/**
 * Where Huffman codes are decoded. The bytes are the same either way.
 */
enum mb_entropy
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    /**
     * On a GPU that can decode the picture, and otherwise on the host.
     */
    MB_ENTROPY_AUTO = 0,
    /**
     * On the host.
     */
    MB_ENTROPY_HOST = 1,
    /**
     * On a GPU, or not at all.
     */
    MB_ENTROPY_DEVICE = 2,
};
#ifndef __cplusplus
typedef uint32_t mb_entropy;
#endif // __cplusplus

/**
 * The samples of a pixel, side by side. There is no default, so that RGB is never taken for luma.
 */
enum mb_color
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    /**
     * Luma alone, which is used as it is.
     */
    MB_COLOR_GRAY = 1,
    /**
     * Motion is measured on the BT.601 luma of this and the others. Alpha is ignored.
     */
    MB_COLOR_RGB = 2,
    MB_COLOR_BGR = 3,
    MB_COLOR_RGBA = 4,
    MB_COLOR_BGRA = 5,
};
#ifndef __cplusplus
typedef uint32_t mb_color;
#endif // __cplusplus

/**
 * Runs work on the best backend at hand. It holds the threads, the open devices and the working
 * memory, so make one and keep it.
 */
typedef struct mb_engine mb_engine;

/**
 * A vector and its measures for each block of a frame.
 */
typedef struct mb_field mb_field;

/**
 * For each pixel of one frame, where it lies in another.
 */
typedef struct mb_flow mb_flow;

/**
 * Gives the frames of raw or multipart Motion-JPEG, of AVI, QuickTime or MP4, or of a JPEG file. Of
 * the options that it is made with, `max_frame_bytes` applies.
 */
typedef struct mb_mjpeg_reader mb_mjpeg_reader;

/**
 * Every device that was found or missed, with reasons.
 */
typedef struct mb_report mb_report;

/**
 * Takes the frames of a clip, and gives the motion or the flow of each pair of neighbours in order.
 * Push a frame, then pull; drain at the end. If a device fails, the next takes over and nothing is lost.
 */
typedef struct mb_stream mb_stream;

/**
 * The options of an engine.
 */
typedef struct {
    /**
     * mb_engine_options_init sets it.
     */
    size_t struct_size;
    /**
     * An mb_backend. The engine uses the best device that matches this and the next two fields.
     */
    uint32_t backend;
    /**
     * A device's index in an mb_report, or MB_DEFAULT for any.
     */
    int32_t device_index;
    /**
     * Part of a device's backend, name or driver, in either case, or NULL for any.
     */
    const char *device_name;
    /**
     * A folder that keeps compiled kernels and passed tests, so that a GPU starts sooner the next
     * time. Other users must not be able to write there. With NULL, the default, nothing is written.
     */
    const char *cache_folder;
    /**
     * The path of the program that tries drivers: `macroblock` of the same version, or one that calls
     * mb_answer_probe. On Linux the default, NULL, needs none. Elsewhere it leaves them untried.
     */
    const char *probe_program;
    /**
     * Hears once of each mb_event, on any thread, until the engine and its streams are freed. The
     * message is lent for the call. The default prints all but MB_EVENT_NO_GPU to standard error.
     * NULL is silent.
     */
    void (*on_event)(void *user, uint32_t event, const char *message);
    /**
     * The first argument of `on_event`.
     */
    void *user;
    /**
     * `1u << backend` for each mb_backend that is never opened, or even loaded.
     */
    uint32_t excluded_backends;
    /**
     * The threads that all calls share. With 1 the caller's does the work. The default, 0, is one
     * for each core.
     */
    uint32_t threads;
    /**
     * How long drivers may take to list their devices: 8 by default. Opening one may take eight
     * times as long.
     */
    uint32_t driver_seconds;
    /**
     * Whether a backend or device that is named is only tried first. By default it is required,
     * and nothing falls back.
     */
    bool prefer;
    /**
     * Whether work that should gain from a GPU waits for it to start, rather than begin on the host.
     */
    bool wait_for_gpu;
    /**
     * Whether each driver is tried in a child process before it is loaded, as it is by default.
     * Without that, one that crashes, hangs or exits takes the program with it.
     */
    bool isolate;
    /**
     * Not in use.
     */
    bool reserved;
} mb_engine_options;

/**
 * One device of a report. No string is NULL. Later releases may add fields.
 */
typedef struct {
    /**
     * What `device_index` takes. 0 is scalar and 1 is cpu; OpenCL's devices follow, and then wgpu's.
     */
    int32_t index;
    mb_backend backend;
    const char *name;
    /**
     * "cpu", "discrete-gpu", "integrated-gpu", "software" or "other".
     */
    const char *device_type;
    /**
     * The OpenCL platform or the graphics interface; empty for the host.
     */
    const char *platform;
    /**
     * The driver's name and version; empty for the host.
     */
    const char *driver;
    /**
     * The device's memory, or 0 if its driver does not say.
     */
    uint64_t memory_bytes;
    /**
     * Whether MB_SEARCH_HARDWARE runs on its Intel VME.
     */
    bool hardware_search;
    mb_device_status status;
    /**
     * If it has failed, a name that stays the same between releases, such as "no-permission".
     */
    const char *problem;
    /**
     * Why it has that status.
     */
    const char *reason;
    /**
     * What would get it used; empty for the chosen device.
     */
    const char *remedy;
} mb_device;

/**
 * Why a backend may have fewer devices than the machine does. Later releases may add fields.
 */
typedef struct {
    mb_backend backend;
    /**
     * A name that stays the same between releases, such as "driver-crash".
     */
    const char *problem;
    /**
     * What is wrong.
     */
    const char *reason;
    /**
     * What to do.
     */
    const char *remedy;
} mb_problem;

/**
 * A rectangle, in pixels.
 */
typedef struct {
    /**
     * The left edge.
     */
    uint32_t x;
    /**
     * The top edge.
     */
    uint32_t y;
    uint32_t width;
    uint32_t height;
} mb_region;

/**
 * The options of a search. The default is the balanced pyramid search of 16x16 blocks with SAD.
 */
typedef struct {
    /**
     * mb_motion_options_init sets it.
     */
    size_t struct_size;
    /**
     * An mb_search.
     */
    uint32_t search;
    /**
     * An mb_preset.
     */
    uint32_t preset;
    /**
     * Each side of a block is 4, 8, 16, 32 or 64, and at most twice the other.
     */
    uint32_t block_width;
    uint32_t block_height;
    /**
     * The longest motion in pixels each way: at most 4096 for the pyramid search, else 128.
     * MB_DEFAULT is 4096, else 16.
     */
    int32_t range;
    /**
     * Steps in a pixel: 1, 2 or 4. MB_DEFAULT is 4 for the pyramid search, else 1.
     */
    int32_t subpel;
    /**
     * An mb_metric.
     */
    uint32_t metric;
    /**
     * The pyramid search's smoothness in percent of the preset's, or the cost of each bit of a
     * vector in an exhaustive search. MB_DEFAULT is 100, else 0.
     */
    int32_t lambda;
    /**
     * Only the blocks that touch it are searched for. The default, all zeros, is the whole frame.
     */
    mb_region region;
    /**
     * Whether to search the other way too, and measure how far the two disagree.
     */
    bool consistency;
    /**
     * Not in use.
     */
    bool reserved[7];
} mb_motion_options;

/**
 * A frame in the caller's memory.
 */
typedef struct {
    /**
     * The top left sample.
     */
    const void *data;
    /**
     * The bytes that may be read from there on. The last row needs no padding.
     */
    size_t size;
    /**
     * Bytes from the start of one row to the start of the next, or 0 for rows with no gap.
     */
    size_t stride;
    /**
     * Pixels in a row.
     */
    uint32_t width;
    /**
     * The number of rows.
     */
    uint32_t height;
    /**
     * 8 for uint8_t samples, or 9 to 16 for the low bits of uint16_t ones.
     */
    uint32_t bit_depth;
    /**
     * An mb_color.
     */
    uint32_t color;
} mb_plane;

/**
 * Where a block of the current frame is found in the reference frame.
 */
typedef struct {
    /**
     * Quarter pixels to the right.
     */
    int16_t x;
    /**
     * Quarter pixels down.
     */
    int16_t y;
} mb_vector;

/**
 * Where the blocks of a field lie. Those at the right and the bottom may reach past the frame.
 */
typedef struct {
    /**
     * Blocks in a row.
     */
    uint32_t columns;
    /**
     * Rows of blocks.
     */
    uint32_t rows;
    uint32_t block_width;
    uint32_t block_height;
    /**
     * The top left corner of the first block, in pixels. It is 0, 0 unless a region was set.
     */
    uint32_t origin_x;
    uint32_t origin_y;
    /**
     * The standard deviation of the noise in one frame, in the units of its samples.
     */
    float noise;
} mb_field_info;

/**
 * The caller's memory for rows of output. The gaps between rows are left alone. It must not
 * overlap the same call's other memory.
 */
typedef struct {
    /**
     * The start of the first row.
     */
    void *data;
    /**
     * The bytes that may be written from there on. The last row needs no padding.
     */
    size_t size;
    /**
     * Bytes from the start of one row to the start of the next, or 0 for rows with no gap.
     */
    size_t stride;
} mb_buffer;

/**
 * The options of flow.
 */
typedef struct {
    /**
     * mb_flow_options_init sets it.
     */
    size_t struct_size;
    /**
     * An mb_preset: balanced by default.
     */
    uint32_t preset;
    /**
     * Whether to find the reverse flow too, and the occlusion of both.
     */
    bool both_directions;
    /**
     * Not in use.
     */
    bool reserved[3];
} mb_flow_options;

/**
 * Blocks of 64 quantised coefficients in the caller's memory. Each is in natural order, not zigzag.
 */
typedef struct {
    /**
     * The first block. The blocks of a row follow each other.
     */
    const int16_t *data;
    /**
     * The bytes that may be read from there on.
     */
    size_t size;
    /**
     * Bytes from the start of one row of blocks to the start of the next, or 0 for no gap.
     */
    size_t stride;
    /**
     * The size of the plane that the blocks cover, in samples. There are (width + 7) / 8 blocks in
     * each of (height + 7) / 8 rows.
     */
    uint32_t width;
    uint32_t height;
    /**
     * The quantiser of each coefficient, in natural order.
     */
    uint16_t quant_table[64];
} mb_coefficients;

/**
 * The compressed bytes of one picture. For a JPEG file, all but `data` and `size` are 0.
 */
typedef struct {
    const uint8_t *data;
    size_t size;
    /**
     * In a frame of interlaced Motion-JPEG, the byte at which its second field starts.
     */
    size_t second_field;
    /**
     * Whether the first of those fields lies in rows 1, 3, 5 and so on.
     */
    bool bottom_field_first;
    /**
     * An Exif orientation from 2 to 8 that a container gives, in the place of the picture's own.
     */
    uint16_t turn;
} mb_jpeg;

/**
 * The options of the JPEG decoder. The default is upright RGB, recovering from damage.
 */
typedef struct {
    /**
     * mb_decode_options_init sets it.
     */
    size_t struct_size;
    /**
     * An mb_output.
     */
    uint32_t output;
    /**
     * An mb_orientation.
     */
    uint32_t orientation;
    /**
     * 1, 2, 4 or 8 divides the size first, with the bytes of `djpeg -scale`. MB_DEFAULT is the full
     * size, or the scale that suits a resize.
     */
    int32_t scale_divisor;
    /**
     * Then only this rectangle is kept. The default, all zeros, keeps everything.
     */
    mb_region crop;
    /**
     * Then it is resized to this, with an antialiased bicubic filter, unless both are 0.
     */
    uint32_t resize_width;
    uint32_t resize_height;
    /**
     * An mb_fit.
     */
    uint32_t fit;
    /**
     * An mb_entropy.
     */
    uint32_t entropy;
    /**
     * The most pixels in a picture. MB_DEFAULT is 2^28, and more has no effect.
     */
    int32_t max_pixels;
    /**
     * The most scans in a picture. MB_DEFAULT is 256.
     */
    int32_t max_scans;
    /**
     * The most compressed bytes in a picture. MB_DEFAULT is 512 MiB.
     */
    int32_t max_frame_bytes;
    /**
     * Whether any damage is MB_ERROR_INVALID_DATA.
     */
    bool strict;
    /**
     * Not in use.
     */
    bool reserved[7];
} mb_decode_options;

/**
 * What a picture is, and what it will be decoded to.
 */
typedef struct {
    /**
     * The size of the output in pixels, after turning, scaling, cropping and resizing.
     */
    uint32_t width;
    uint32_t height;
    /**
     * Bits in a sample of the file: 8 or 12.
     */
    uint32_t bit_depth;
    mb_color_space color_space;
    /**
     * The number of output buffers: 1, or one for each component with MB_OUTPUT_PLANES.
     */
    size_t plane_count;
    /**
     * Bytes in a row of each.
     */
    size_t row_bytes[4];
    /**
     * The rows of each.
     */
    size_t rows[4];
} mb_jpeg_header;

/**
 * The options of a stream.
 */
typedef struct {
    /**
     * mb_stream_options_init sets it.
     */
    size_t struct_size;
    /**
     * An mb_direction.
     */
    uint32_t direction;
    /**
     * How many results mb_stream_pull leaves in flight. 0 gives each at once, for live video.
     * MB_DEFAULT keeps the device busy. The results are the same either way.
     */
    int32_t delay;
    /**
     * About how many frames will come, so that a GPU is started at once or not at all; 0 if unknown.
     */
    size_t expected_frames;
} mb_stream_options;

/**
 * The result for two neighbouring frames. It is lent until the next call that changes the stream.
 */
typedef struct {
    /**
     * The frame that has the vectors, counted from 0.
     */
    uint64_t current;
    /**
     * The frame that they point into.
     */
    uint64_t reference;
    /**
     * The result of a motion stream, else NULL.
     */
    const mb_field *field;
    /**
     * The result of a flow stream, else NULL.
     */
    const mb_flow *flow;
    /**
     * Whether either frame is a JPEG picture of which some pixels are lost or guessed.
     */
    bool damaged;
} mb_pair;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The message of this thread's latest failure or MB_DAMAGED, in UTF-8. It is never NULL, and is
 * lent until the next such status on this thread, or the thread's end.
 */
const char *mb_last_error(void);

/**
 * The version of the library that is running, such as "0.2.0". It is lent for good.
 */
const char *mb_version(void);

/**
 * Fills `options`, whose size is `size`, with the defaults.
 */
mb_status mb_engine_options_init(mb_engine_options *options, size_t size);

/**
 * Makes an engine. With the default options this loads no driver and cannot fail. If a device is
 * required and none opens, the message of MB_ERROR_UNAVAILABLE says why, and what to do.
 */
mb_status mb_engine_new(const mb_engine_options *options, mb_engine **engine);

/**
 * Frees an engine. If no stream still has it, this waits for a GPU that is starting.
 */
void mb_engine_free(mb_engine *engine);

/**
 * Names the device that finished the latest call on any thread, as in "opencl (NVIDIA H200)".
 * `size` is the room in `name`. Before the first call it gives MB_EMPTY and an empty name.
 */
mb_status mb_engine_last_device(const mb_engine *engine, char *name, size_t size);

/**
 * For a program that is its own `probe_program`: call this first in main. In a child that an engine
 * has started, it tries a driver and ends the process. Anywhere else it does nothing.
 */
void mb_answer_probe(void);

/**
 * Opens and tests each device that the engine may use, which can take seconds, and reports on all.
 */
mb_status mb_engine_report(const mb_engine *engine, mb_report **report);

/**
 * What mb_engine_report would say of an engine with these options, even if none could be made.
 */
mb_status mb_report_new(const mb_engine_options *options, mb_report **report);

/**
 * A device, counted from 0, or NULL after the last. It is lent until the report is freed.
 */
const mb_device *mb_report_device(const mb_report *report, size_t index);

/**
 * A problem, counted from 0, or NULL after the last. It is lent until the report is freed.
 */
const mb_problem *mb_report_problem(const mb_report *report, size_t index);

/**
 * Frees a report.
 */
void mb_report_free(mb_report *report);

/**
 * Fills `options`, whose size is `size`, with the defaults.
 */
mb_status mb_motion_options_init(mb_motion_options *options, size_t size);

/**
 * Finds where each block of `current` lies in `reference`, and puts that in `field`. So with an
 * earlier reference, a vector points against the motion.
 *
 * `predictors` is NULL with a count of 0, or has a vector for each block; in a hardware search, for
 * each 16x16 macroblock. It is the centre of a window, and a candidate in a pyramid search.
 */
mb_status mb_engine_estimate_motion(const mb_engine *engine,
                                    const mb_plane *current,
                                    const mb_plane *reference,
                                    const mb_motion_options *options,
                                    const mb_vector *predictors,
                                    size_t predictor_count,
                                    mb_field *field);

/**
 * Finds the best vector of every 16x16, 16x8, 8x16 and 8x8 partition in one exhaustive pass.
 * `fields` has four handles, which get those in that order. The options' search and block size do
 * not matter, and a predictor is for a macroblock.
 */
mb_status mb_engine_estimate_partitions(const mb_engine *engine,
                                        const mb_plane *current,
                                        const mb_plane *reference,
                                        const mb_motion_options *options,
                                        const mb_vector *predictors,
                                        size_t predictor_count,
                                        mb_field *const *fields);

/**
 * Makes an empty field for searches to fill. Each reuses its memory.
 */
mb_status mb_field_new(mb_field **field);

/**
 * Frees a field.
 */
void mb_field_free(mb_field *field);

/**
 * Describes a field that a search has filled.
 */
mb_status mb_field_get_info(const mb_field *field, mb_field_info *info);

/**
 * Copies an mb_field_array to `output`, a row of blocks to each row.
 */
mb_status mb_field_read(const mb_field *field, uint32_t array, const mb_buffer *output);

/**
 * Fills `options`, whose size is `size`, with the defaults.
 */
mb_status mb_flow_options_init(mb_flow_options *options, size_t size);

/**
 * Finds where each pixel of `first` lies in `second`, and puts that in `flow`.
 */
mb_status mb_engine_flow(const mb_engine *engine,
                         const mb_plane *first,
                         const mb_plane *second,
                         const mb_flow_options *options,
                         mb_flow *flow);

/**
 * Makes an empty flow for mb_engine_flow to fill. Each call reuses its memory.
 */
mb_status mb_flow_new(mb_flow **flow);

/**
 * Frees a flow.
 */
void mb_flow_free(mb_flow *flow);

/**
 * Copies an mb_flow_array to `output`, which has the width and the height of the frames.
 */
mb_status mb_flow_read(const mb_flow *flow, uint32_t array, const mb_buffer *output);

/**
 * The flow from the other frame to this one, or NULL without `both_directions`. It is lent until
 * `flow` is filled again or freed.
 */
const mb_flow *mb_flow_reverse(const mb_flow *flow);

/**
 * Dequantises and transforms blocks to uint8_t samples, as a JPEG decoder does. The output's sides
 * are divided by `scale_divisor`, which is 1, 2, 4 or 8, and rounded up, as `djpeg -scale` does.
 */
mb_status mb_engine_idct(const mb_engine *engine,
                         const mb_coefficients *input,
                         uint32_t scale_divisor,
                         const mb_buffer *output);

/**
 * The same to int16_t residuals: no 128 is added, and nothing is clamped.
 */
mb_status mb_engine_idct_residuals(const mb_engine *engine,
                                   const mb_coefficients *input,
                                   const mb_buffer *output);

/**
 * Says what `options` will decode a picture to. This decodes nothing.
 */
mb_status mb_jpeg_read_header(const mb_jpeg *jpeg,
                              const mb_decode_options *options,
                              mb_jpeg_header *header);

/**
 * Decodes a picture, with the bytes of libjpeg-turbo, into as many `outputs` as mb_jpeg_read_header
 * says. It gives MB_DAMAGED if pixels are lost. After a failure the outputs may have been written to.
 */
mb_status mb_engine_decode_jpeg(const mb_engine *engine,
                                const mb_jpeg *jpeg,
                                const mb_decode_options *options,
                                const mb_buffer *outputs,
                                size_t output_count);

/**
 * Fills `options`, whose size is `size`, with the defaults.
 */
mb_status mb_decode_options_init(mb_decode_options *options, size_t size);

/**
 * Opens a file or a named pipe. On Windows its name is UTF-8.
 */
mb_status mb_mjpeg_reader_open(const char *file,
                               const mb_decode_options *options,
                               mb_mjpeg_reader **reader);

/**
 * Reads `size` bytes at `data`, which must stay as they are until the reader is freed.
 */
mb_status mb_mjpeg_reader_from_memory(const uint8_t *data,
                                      size_t size,
                                      const mb_decode_options *options,
                                      mb_mjpeg_reader **reader);

/**
 * Reads through a callback, which puts up to `size` bytes in `buffer` and returns their number: 0
 * at the end, and -1 for an error. It is called only during calls on the reader. It cannot seek, so
 * a QuickTime or MP4 file must have its index first.
 */
mb_status mb_mjpeg_reader_new(ptrdiff_t (*read)(void *user, uint8_t *buffer, size_t size),
                              void *user,
                              const mb_decode_options *options,
                              mb_mjpeg_reader **reader);

/**
 * Waits for the next frame, or gives MB_EMPTY at the end. Its bytes are lent until the next call on
 * the reader. A lost frame has none, so that decoding it fails and later frames keep their places.
 *
 * After MB_ERROR_LIMIT_EXCEEDED the reader goes on with the next frame. After MB_ERROR_IO, or
 * MB_ERROR_INVALID_DATA for a file that is shorter than it says, it is at its end.
 */
mb_status mb_mjpeg_reader_next(mb_mjpeg_reader *reader, mb_jpeg *jpeg);

/**
 * Frees a reader, and closes its file.
 */
void mb_mjpeg_reader_free(mb_mjpeg_reader *reader);

/**
 * Fills `options`, whose size is `size`, with the defaults.
 */
mb_status mb_stream_options_init(mb_stream_options *options, size_t size);

/**
 * Makes a stream that searches frames of this size and depth.
 */
mb_status mb_engine_motion_stream(const mb_engine *engine,
                                  uint32_t width,
                                  uint32_t height,
                                  uint32_t bit_depth,
                                  const mb_motion_options *options,
                                  const mb_stream_options *stream_options,
                                  mb_stream **stream);

/**
 * Makes a stream that finds the flow of frames of this size and depth.
 */
mb_status mb_engine_flow_stream(const mb_engine *engine,
                                uint32_t width,
                                uint32_t height,
                                uint32_t bit_depth,
                                const mb_flow_options *options,
                                const mb_stream_options *stream_options,
                                mb_stream **stream);

/**
 * Copies the next frame in. Pull after each one: a stream whose results wait is full.
 */
mb_status mb_stream_push(mb_stream *stream, const mb_plane *frame);

/**
 * Adds the luma of a JPEG picture to an 8-bit stream, whatever output `options` name. On a GPU only
 * the compressed bytes cross the bus. If its headers are bad, no frame is added and the stream can
 * go on. A frame that fails later, as damage does with `strict`, fails the pull of each of its pairs.
 */
mb_status mb_stream_push_jpeg(mb_stream *stream, const mb_jpeg *jpeg, const mb_decode_options *options);

/**
 * Sets the predictors of the pairs that later frames complete, as mb_engine_estimate_motion takes
 * them. A flow stream has none.
 */
mb_status mb_stream_set_predictors(mb_stream *stream,
                                   const mb_vector *predictors,
                                   size_t predictor_count);

/**
 * Waits for the oldest result if more than the delay are in flight, or gives MB_EMPTY.
 */
mb_status mb_stream_pull(mb_stream *stream, mb_pair *pair);

/**
 * Waits for the oldest result if any is in flight, or gives MB_EMPTY. More frames may follow.
 */
mb_status mb_stream_drain(mb_stream *stream, mb_pair *pair);

/**
 * Names the device that is doing the work, as mb_engine_last_device does. It changes if the stream
 * falls back, or if a GPU takes over.
 */
mb_status mb_stream_device(const mb_stream *stream, char *name, size_t size);

/**
 * Frees a stream, and drops the results that are in flight.
 */
void mb_stream_free(mb_stream *stream);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MACROBLOCK_H */
