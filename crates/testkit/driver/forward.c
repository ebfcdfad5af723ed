// Contexts, queues, buffers, programs and kernels: checked here, and run by PoCL.

#include "driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

cl_icd_dispatch *pocl;
static cl_device_id real_device;
static cl_context real_context;

static void open_pocl(void) {
    void *library = dlopen(text("forward", POCL_LIBRARY), RTLD_LAZY);
    void *(*find)(const char *) = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    clIcdGetPlatformIDsKHR_fn list = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id real;
    if (!list || list(1, &real, NULL)) return;
    pocl = *(cl_icd_dispatch **)real;
    if (pocl->clGetDeviceIDs(real, CL_DEVICE_TYPE_CPU, 1, &real_device, NULL)) return;
    real_context = pocl->clCreateContext(NULL, 1, &real_device, NULL, NULL, NULL);
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *ids,
                                 void (*notify)(const char *, const void *, size_t, void *), void *data,
                                 cl_int *status) {
    ENTER_MAKING("clCreateContext");
    if (!properties || properties[0] != CL_CONTEXT_PLATFORM || (Object *)properties[1] != &platform)
        return refuse(status, violation(name, CL_INVALID_PLATFORM));
    if (count != 1 || (Object *)ids[0] != &device) return refuse(status, violation(name, CL_INVALID_DEVICE));
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_pocl);
    record("context");
    return real_context ? make(CONTEXT, real_context, status) : refuse(status, CL_DEVICE_NOT_AVAILABLE);
}

static cl_command_queue create_queue(cl_context context, cl_device_id id, cl_command_queue_properties properties,
                                     cl_int *status) {
    ENTER_MAKING("clCreateCommandQueue");
    NEED_MAKING(owner, context, CONTEXT, CL_INVALID_CONTEXT);
    void *real = pocl->clCreateCommandQueue(owner->real, real_device, properties, status);
    return real ? make(QUEUE, real, status) : NULL;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    if (is("buffers", "logged")) record("buffer");
    ENTER_MAKING("clCreateBuffer");
    NEED_MAKING(owner, context, CONTEXT, CL_INVALID_CONTEXT);
    if (size > (size_t)number("largest_buffer", 1 << 28)) return refuse(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    // New memory is not zeros.
    void *junk = host ? NULL : memset(malloc(size), 0xA5, size);
    void *real = pocl->clCreateBuffer(owner->real, flags | (junk ? CL_MEM_COPY_HOST_PTR : 0), size, host ? host : junk, &code);
    free(junk);
    if (!real) return refuse(status, violation(name, code));
    Object *buffer = make(BUFFER, real, status);
    buffer->width = size;
    return (cl_mem)buffer;
}

static Object *program_of(const char *source, size_t length, cl_int *status) {
    Object *program = make(PROGRAM, NULL, status);
    program->data = strndup(source, length);
    return program;
}

static cl_program from_source(cl_context context, cl_uint count, const char **sources, const size_t *lengths,
                              cl_int *status) {
    ENTER_MAKING("clCreateProgramWithSource");
    if (!live(context, CONTEXT) || count != 1 || !lengths) return refuse(status, violation(name, CL_INVALID_VALUE));
    return (cl_program)program_of(sources[0], lengths[0], status);
}

// A binary of this driver is the source.
static cl_program from_binary(cl_context context, cl_uint count, const cl_device_id *ids, const size_t *lengths,
                              const unsigned char **binaries, cl_int *each, cl_int *status) {
    ENTER_MAKING("clCreateProgramWithBinary");
    if (!live(context, CONTEXT) || count != 1) return refuse(status, violation(name, CL_INVALID_VALUE));
    if (is("binary", "error")) return refuse(status, CL_INVALID_BINARY);
    Object *program = program_of((const char *)binaries[0], lengths[0], status);
    program->from_binary = true;
    return (cl_program)program;
}

// PoCL's program for a source and options. Each is built once in a process.
static cl_program real_program(const char *source, const char *options, cl_int *code) {
    static struct Built { char *source, *options; cl_program real; cl_int code; struct Built *next; } *all;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    struct Built *built = all;
    while (built && (strcmp(built->options, options) || strcmp(built->source, source))) built = built->next;
    if (!built) {
        cl_program real = pocl->clCreateProgramWithSource(real_context, 1, &source, NULL, NULL);
        built = malloc(sizeof *built);
        *built = (struct Built){strdup(source), strdup(options), real, pocl->clBuildProgram(real, 0, NULL, options, NULL, NULL), all};
        all = built;
    }
    pthread_mutex_unlock(&lock);
    *code = built->code;
    return built->real;
}

static cl_int build(cl_program handle, cl_uint count, const cl_device_id *ids, const char *options,
                    void (*notify)(cl_program, void *), void *data) {
    ENTER("clBuildProgram");
    NEED(program, handle, PROGRAM, CL_INVALID_PROGRAM);
    if (program->built_in) return violation(name, CL_INVALID_OPERATION);
    misbehave("build");
    if (is("build", "error")) return CL_BUILD_PROGRAM_FAILURE;
    record(program->from_binary ? "binary" : "compiled");
    program->real = real_program(program->data, options ? options : "", &code);
    return code;
}

static cl_int build_info(cl_program handle, cl_device_id id, cl_program_build_info query, size_t room, void *out,
                         size_t *size_out) {
    ENTER("clGetProgramBuildInfo");
    NEED(program, handle, PROGRAM, CL_INVALID_PROGRAM);
    if (text("log", NULL) || !program->real) return answer(text("log", ""), strlen(text("log", "")) + 1, room, out, size_out);
    return pocl->clGetProgramBuildInfo(program->real, real_device, query, room, out, size_out);
}

static cl_int program_info(cl_program handle, cl_program_info query, size_t room, void *out, size_t *size_out) {
    ENTER("clGetProgramInfo");
    NEED(program, handle, PROGRAM, CL_INVALID_PROGRAM);
    size_t size = strlen(program->data);
    if (query == CL_PROGRAM_BINARY_SIZES) return answer(&size, sizeof size, room, out, size_out);
    if (query != CL_PROGRAM_BINARIES || room != sizeof(void *)) return violation(name, CL_INVALID_VALUE);
    memcpy(*(void **)out, program->data, size);
    return CL_SUCCESS;
}

static cl_kernel create_kernel(cl_program handle, const char *kernel_name, cl_int *status) {
    ENTER_MAKING("clCreateKernel");
    NEED_MAKING(program, handle, PROGRAM, CL_INVALID_PROGRAM);
    if (program->built_in ? is("vme", "no-kernel") : is("kernel", "error")) return refuse(status, CL_INVALID_KERNEL_NAME);
    if (program->built_in) {
        if (strcmp(kernel_name, "block_motion_estimate_intel")) return refuse(status, violation(name, CL_INVALID_KERNEL_NAME));
        Object *kernel = make(KERNEL, NULL, status);
        kernel->built_in = true;
        return (cl_kernel)kernel;
    }
    void *real = pocl->clCreateKernel(program->real, kernel_name, &code);
    return real ? make(KERNEL, real, status) : refuse(status, violation(name, code));
}

static cl_int checked(const char *name, cl_int code) { return code ? violation(name, code) : code; }

static cl_int group_info(cl_kernel handle, cl_device_id id, cl_kernel_work_group_info query, size_t room, void *out,
                         size_t *size_out) {
    ENTER("clGetKernelWorkGroupInfo");
    NEED(kernel, handle, KERNEL, CL_INVALID_KERNEL);
    if (query == CL_KERNEL_WORK_GROUP_SIZE) return answer(&(size_t){256}, sizeof(size_t), room, out, size_out);
    return checked(name, pocl->clGetKernelWorkGroupInfo(kernel->real, real_device, query, room, out, size_out));
}

static cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void *value) {
    ENTER("clSetKernelArg");
    NEED(kernel, handle, KERNEL, CL_INVALID_KERNEL);
    if (kernel->built_in) return checked(name, set_vme_argument(kernel, index, size, value));
    void *candidate = NULL;
    if (value && size == sizeof candidate) memcpy(&candidate, value, size);
    if (live(candidate, DEAD)) return violation(name, CL_INVALID_MEM_OBJECT);
    Object *buffer = live(candidate, BUFFER);
    return checked(name, pocl->clSetKernelArg(kernel->real, index, size, buffer ? &buffer->real : value));
}

// What every command has: a queue, events to wait for, and perhaps an event of its own.
#define EVENTS cl_uint waits, const cl_event *list, cl_event *event
#define REAL_EVENTS waits, waits ? real_list : NULL, event ? &real_event : NULL
#define COMMAND(call) \
    ENTER(call); \
    NEED(queue, on, QUEUE, CL_INVALID_COMMAND_QUEUE); \
    cl_event real_list[waits + 1], real_event = NULL; \
    if (!unwrap(waits, list, real_list)) return violation(name, CL_INVALID_EVENT_WAIT_LIST)
#define ENQUEUE(command) \
    if ((code = command)) return violation(name, code); \
    if (event) *event = make(EVENT, real_event, NULL); \
    return CL_SUCCESS

static bool unwrap(cl_uint count, const cl_event *list, cl_event *real) {
    for (cl_uint i = 0; i < count; i++) {
        if (!live(list[i], EVENT)) return false;
        real[i] = ((Object *)list[i])->real;
    }
    return !count == !list;
}

static cl_int launch(cl_command_queue on, cl_kernel handle, cl_uint dimensions, const size_t *offset,
                     const size_t *size, const size_t *group, EVENTS) {
    count_launch();
    COMMAND("clEnqueueNDRangeKernel");
    NEED(kernel, handle, KERNEL, CL_INVALID_KERNEL);
    if (kernel->built_in) {
        ENQUEUE(pocl->clEnqueueBarrierWithWaitList(queue->real, REAL_EVENTS) ?: run_vme(queue, kernel, dimensions, offset, size, group));
    }
    size_t items = 1;
    for (cl_uint axis = 0; axis < dimensions; axis++) {
        if (!size[axis]) return violation(name, CL_INVALID_GLOBAL_WORK_SIZE);
        items *= group ? group[axis] : 1;
    }
    if (items > 256) return violation(name, CL_INVALID_WORK_GROUP_SIZE);
    char function[64] = "";
    pocl->clGetKernelInfo(kernel->real, CL_KERNEL_FUNCTION_NAME, sizeof function, function, NULL);
    if (is_killed() || is("skip_kernel", function)) {
        ENQUEUE(pocl->clEnqueueMarkerWithWaitList(queue->real, REAL_EVENTS));
    }
    ENQUEUE(pocl->clEnqueueNDRangeKernel(queue->real, kernel->real, dimensions, offset, size, group, REAL_EVENTS));
}

// Spoils the first byte of a blocking read, if the driver is to give wrong answers.
static cl_int spoiled(cl_int code, void *host) {
    if (!code && is("answers", "wrong")) *(char *)host ^= 1;
    return code;
}

static cl_int read_buffer(cl_command_queue on, cl_mem memory, cl_bool blocking, size_t offset, size_t size, void *host,
                          EVENTS) {
    COMMAND("clEnqueueReadBuffer");
    NEED(buffer, memory, BUFFER, CL_INVALID_MEM_OBJECT);
    blocking |= is("answers", "wrong");
    ENQUEUE(spoiled(pocl->clEnqueueReadBuffer(queue->real, buffer->real, blocking, offset, size, host, REAL_EVENTS), host));
}

static cl_int write_buffer(cl_command_queue on, cl_mem memory, cl_bool blocking, size_t offset, size_t size,
                           const void *host, EVENTS) {
    COMMAND("clEnqueueWriteBuffer");
    NEED(buffer, memory, BUFFER, CL_INVALID_MEM_OBJECT);
    ENQUEUE(pocl->clEnqueueWriteBuffer(queue->real, buffer->real, blocking, offset, size, host, REAL_EVENTS));
}

static cl_int fill_buffer(cl_command_queue on, cl_mem memory, const void *pattern, size_t pattern_size, size_t offset,
                          size_t size, EVENTS) {
    COMMAND("clEnqueueFillBuffer");
    NEED(buffer, memory, BUFFER, CL_INVALID_MEM_OBJECT);
    // Apple's driver breaks when a fill makes no event.
    if (!event) return violation(name, CL_INVALID_EVENT);
    ENQUEUE(pocl->clEnqueueFillBuffer(queue->real, buffer->real, pattern, pattern_size, offset, size, REAL_EVENTS));
}

static cl_int copy_buffer(cl_command_queue on, cl_mem from, cl_mem to, size_t start, size_t offset, size_t size, EVENTS) {
    COMMAND("clEnqueueCopyBuffer");
    NEED(source, from, BUFFER, CL_INVALID_MEM_OBJECT);
    NEED(target, to, BUFFER, CL_INVALID_MEM_OBJECT);
    ENQUEUE(pocl->clEnqueueCopyBuffer(queue->real, source->real, target->real, start, offset, size, REAL_EVENTS));
}

static void *map_buffer(cl_command_queue on, cl_mem memory, cl_bool blocking, cl_map_flags flags, size_t offset,
                        size_t size, EVENTS, cl_int *status) {
    ENTER_MAKING("clEnqueueMapBuffer");
    NEED_MAKING(queue, on, QUEUE, CL_INVALID_COMMAND_QUEUE);
    NEED_MAKING(buffer, memory, BUFFER, CL_INVALID_MEM_OBJECT);
    if (waits || event) return refuse(status, violation(name, CL_INVALID_OPERATION));
    return pocl->clEnqueueMapBuffer(queue->real, buffer->real, blocking, flags, offset, size, 0, NULL, NULL, status);
}

static cl_int unmap(cl_command_queue on, cl_mem memory, void *host, EVENTS) {
    COMMAND("clEnqueueUnmapMemObject");
    NEED(buffer, memory, BUFFER, CL_INVALID_MEM_OBJECT);
    ENQUEUE(pocl->clEnqueueUnmapMemObject(queue->real, buffer->real, host, REAL_EVENTS));
}

static cl_int marker(cl_command_queue on, EVENTS) {
    COMMAND("clEnqueueMarkerWithWaitList");
    ENQUEUE(pocl->clEnqueueMarkerWithWaitList(queue->real, REAL_EVENTS));
}

static cl_int barrier(cl_command_queue on, EVENTS) {
    COMMAND("clEnqueueBarrierWithWaitList");
    ENQUEUE(pocl->clEnqueueBarrierWithWaitList(queue->real, REAL_EVENTS));
}

static cl_int wait_for_events(cl_uint count, const cl_event *list) {
    ENTER("clWaitForEvents");
    cl_event real[count + 1];
    return checked(name, unwrap(count, list, real) ? pocl->clWaitForEvents(count, real) : CL_INVALID_EVENT);
}

static cl_int event_info(cl_event handle, cl_event_info query, size_t room, void *out, size_t *size_out) {
    ENTER("clGetEventInfo");
    NEED(event, handle, EVENT, CL_INVALID_EVENT);
    return checked(name, pocl->clGetEventInfo(event->real, query, room, out, size_out));
}

static cl_int flush(cl_command_queue on) {
    end_submission();
    ENTER("clFlush");
    NEED(queue, on, QUEUE, CL_INVALID_COMMAND_QUEUE);
    return pocl->clFlush(queue->real);
}

static cl_int finish(cl_command_queue on) {
    ENTER("clFinish");
    NEED(queue, on, QUEUE, CL_INVALID_COMMAND_QUEUE);
    return pocl->clFinish(queue->real);
}

#define COUNTED(Name, type, kind) \
    static cl_int retain_##Name(type handle) { return retain("clRetain" #Name, handle, kind); } \
    static cl_int release_##Name(type handle) { return release("clRelease" #Name, handle, kind); }
COUNTED(Context, cl_context, CONTEXT)
COUNTED(CommandQueue, cl_command_queue, QUEUE)
COUNTED(MemObject, cl_mem, live(handle, IMAGE) ? IMAGE : BUFFER)
COUNTED(Program, cl_program, PROGRAM)
COUNTED(Kernel, cl_kernel, KERNEL)
COUNTED(Event, cl_event, EVENT)
#define FILL_COUNTED(Name) table.clRetain##Name = retain_##Name, table.clRelease##Name = release_##Name

void fill_forwarded(void) {
    FILL_COUNTED(Context), FILL_COUNTED(CommandQueue), FILL_COUNTED(MemObject);
    FILL_COUNTED(Program), FILL_COUNTED(Kernel), FILL_COUNTED(Event);
    table.clCreateContext = create_context;
    table.clCreateCommandQueue = create_queue;
    table.clCreateBuffer = create_buffer;
    table.clCreateProgramWithSource = from_source;
    table.clCreateProgramWithBinary = from_binary;
    table.clBuildProgram = build;
    table.clGetProgramBuildInfo = build_info;
    table.clGetProgramInfo = program_info;
    table.clCreateKernel = create_kernel;
    table.clGetKernelWorkGroupInfo = group_info;
    table.clSetKernelArg = set_argument;
    table.clEnqueueNDRangeKernel = launch;
    table.clEnqueueReadBuffer = read_buffer;
    table.clEnqueueWriteBuffer = write_buffer;
    table.clEnqueueFillBuffer = fill_buffer;
    table.clEnqueueCopyBuffer = copy_buffer;
    table.clEnqueueMapBuffer = map_buffer;
    table.clEnqueueUnmapMemObject = unmap;
    table.clEnqueueMarkerWithWaitList = marker;
    table.clEnqueueBarrierWithWaitList = barrier;
    table.clWaitForEvents = wait_for_events;
    table.clGetEventInfo = event_info;
    table.clFlush = flush;
    table.clFinish = finish;
}
