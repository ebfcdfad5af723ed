// A strict OpenCL driver for tests, loaded by the system's ICD loader.
//
// It poses as a GPU, checks and counts every handle, injects faults and imitates Intel's motion
// estimation. Buffers and kernels are passed on to PoCL, so results are real.
//
// Each copy of the library reads its switches from "<its path>.conf", one "name=value" a line, and
// appends what happens to "<its path>.log". `src/driver.rs` lists the switches.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_icd.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

typedef enum { DEAD, PLATFORM, DEVICE, CONTEXT, QUEUE, BUFFER, IMAGE, PROGRAM, KERNEL, EVENT, ACCELERATOR } Kind;

typedef struct Object {
    cl_icd_dispatch *dispatch;
    Kind kind;
    int references;
    // PoCL's object, if there is one.
    void *real;
    // A program's source, an image's samples, or an accelerator's descriptor.
    void *data;
    // Bytes in a buffer, or the size of an image.
    size_t width, height;
    bool built_in, from_binary, unfit_image;
} Object;

extern cl_icd_dispatch table, *pocl;
extern Object platform, device;

// control.c
bool is(const char *name, const char *value);
long number(const char *name, long otherwise);
const char *text(const char *name, const char *otherwise);
void record(const char *format, ...);
void misbehave(const char *stage);
cl_int fault(const char *call);
void count_launch(void);
bool is_killed(void);
void end_submission(void);
cl_int violation(const char *call, cl_int code);
void *make(Kind kind, void *real, cl_int *status);
Object *live(const void *handle, Kind kind);
cl_int retain(const char *call, void *handle, Kind kind);
cl_int release(const char *call, void *handle, Kind kind);
cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out);

// forward.c and vme.c
void fill_forwarded(void);
void fill_vme(void);
void *vme_function(const char *name);
cl_int set_vme_argument(Object *kernel, cl_uint index, size_t size, const void *value);
cl_int run_vme(Object *queue, Object *kernel, cl_uint dimensions, const size_t *offset,
               const size_t *size, const size_t *group);

static inline void *refuse(cl_int *status, cl_int code) {
    if (status) *status = code;
    return NULL;
}

// Each entry point starts with one of these: calls that return a status, and calls that make.
#define ENTER(call) const char *name = call; cl_int code = fault(name); if (code) return code
#define ENTER_MAKING(call) const char *name = call; cl_int code = fault(name); if (code) return refuse(status, code)
#define NEED(object, handle, kind, error) Object *object = live(handle, kind); if (!object) return violation(name, error)
#define NEED_MAKING(object, handle, kind, error) Object *object = live(handle, kind); if (!object) return refuse(status, violation(name, error))
