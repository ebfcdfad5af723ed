// Switches, the log, faults, and the count of handles.

#include "driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

// Dead objects are reused as late as can be, so that a stale handle is noticed.
enum { ARENA = 1 << 16, MAX_SWITCHES = 32 };
static Object arena[ARENA];
static size_t next_object;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct { char name[32], value[224]; } switches[MAX_SWITCHES];
static char log_path[4096];
static _Atomic long handles, calls, launches, failing_call, failing_code, losing_launch;
static _Atomic bool lost, killed;
static const char *_Atomic failed_call;

__attribute__((constructor)) static void start(void) {
    Dl_info self;
    char path[4096];
    dladdr(arena, &self);
    snprintf(log_path, sizeof log_path, "%s.log", self.dli_fname);
    snprintf(path, sizeof path, "%s.conf", self.dli_fname);
    FILE *file = fopen(path, "r");
    for (int i = 0; file && i < MAX_SWITCHES; i++) {
        if (fscanf(file, " %31[^=]=%223[^\n]", switches[i].name, switches[i].value) != 2) break;
    }
    if (file) fclose(file);
    failing_call = number("fail_call", 0);
    failing_code = number("fail_code", CL_OUT_OF_RESOURCES);
    losing_launch = number("lose_at_launch", 0);
    record("loaded");
    char *list = is("load", "cut-list") ? getenv("OCL_ICD_FILENAMES") : NULL;
    if (list) {
        record("list %s", list);
        list[strcspn(list, ":")] = 0;
    }
    if (is("load", "read-input")) getchar();
    misbehave("load");
}

__attribute__((destructor)) static void stop(void) {
    if (handles) record("violation: %ld handles leaked", handles);
}

const char *text(const char *name, const char *otherwise) {
    for (int i = 0; i < MAX_SWITCHES; i++) {
        if (!strcmp(switches[i].name, name)) return switches[i].value;
    }
    return otherwise;
}

bool is(const char *name, const char *value) { return !strcmp(text(name, ""), value); }

long number(const char *name, long otherwise) {
    return text(name, NULL) ? atol(text(name, NULL)) : otherwise;
}

void record(const char *format, ...) {
    FILE *file = fopen(log_path, "a");
    if (!file) return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fputc('\n', file);
    fclose(file);
}

void misbehave(const char *stage) {
    if (is(stage, "crash")) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (is(stage, "exit")) {
        handles = 0;
        exit(0);
    }
    while (is(stage, "hang")) pause();
}

cl_int fault(const char *call) {
    if (lost) return CL_OUT_OF_RESOURCES;
    if (++calls != failing_call) return CL_SUCCESS;
    failed_call = call;
    record("failed %s", call);
    return failing_code;
}

void count_launch(void) {
    record("launch");
    if (is("launch", "slow")) usleep(20000);
    if (++launches != losing_launch) return;
    if (is("loss", "silent")) {
        killed = true;
        return;
    }
    // A lost device has stopped, and touches no memory again.
    for (size_t i = 0; i < ARENA; i++) {
        if (arena[i].kind == QUEUE) pocl->clFinish(arena[i].real);
    }
    lost = true;
    record("lost");
}

// A watchdog ends the rest of one submission, and nobody is told.
bool is_killed(void) { return killed; }
void end_submission(void) { killed = false; }

cl_int violation(const char *call, cl_int code) {
    record("violation: %s gives %d", call, code);
    return code;
}

// For tests in the same process. Counts start again, and the device is found again.
EXPORT void test_driver_plan(long call, long code, long launch) {
    calls = launches = 0;
    failing_call = call;
    failing_code = code;
    losing_launch = launch;
    failed_call = NULL;
    lost = false;
}
EXPORT long test_driver_handles(void) { return handles; }
EXPORT long test_driver_launches(void) { return launches; }
EXPORT const char *test_driver_failed_call(void) { return failed_call; }

void *make(Kind kind, void *real, cl_int *status) {
    pthread_mutex_lock(&lock);
    if (handles++ >= ARENA - 1) abort();
    while (arena[next_object %= ARENA].kind != DEAD) next_object++;
    Object *object = &arena[next_object++];
    *object = (Object){.dispatch = &table, .kind = kind, .references = 1, .real = real};
    pthread_mutex_unlock(&lock);
    if (status) *status = CL_SUCCESS;
    return object;
}

Object *live(const void *handle, Kind kind) {
    size_t at = (size_t)handle - (size_t)arena;
    bool ours = at < sizeof arena && at % sizeof(Object) == 0;
    return ours && ((Object *)handle)->kind == kind ? (Object *)handle : NULL;
}

cl_int retain(const char *call, void *handle, Kind kind) {
    ENTER(call);
    NEED(object, handle, kind, CL_INVALID_VALUE);
    __atomic_add_fetch(&object->references, 1, __ATOMIC_ACQ_REL);
    return CL_SUCCESS;
}

// A release takes effect even when it is made to report a fault: no caller could do more.
cl_int release(const char *name, void *handle, Kind kind) {
    NEED(object, handle, kind, CL_INVALID_VALUE);
    if (__atomic_sub_fetch(&object->references, 1, __ATOMIC_ACQ_REL) > 0) return fault(name);
    pthread_mutex_lock(&lock);
    Object old = *object;
    object->kind = DEAD;
    handles--;
    pthread_mutex_unlock(&lock);
    // PoCL's context and programs are kept, because making them again is slow.
    if (kind == QUEUE) pocl->clFinish(old.real), pocl->clReleaseCommandQueue(old.real);
    if (kind == BUFFER) pocl->clReleaseMemObject(old.real);
    if (kind == EVENT) pocl->clReleaseEvent(old.real);
    if (kind == KERNEL && old.real) pocl->clReleaseKernel(old.real);
    free(old.data);
    return fault(name);
}

cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out) {
    if (out && room < size) return violation("a query with too little room", CL_INVALID_VALUE);
    if (out) memcpy(out, value, size);
    if (size_out) *size_out = size;
    return CL_SUCCESS;
}
