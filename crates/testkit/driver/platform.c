// The platform and its one device. Listing them does not load PoCL.

#include "driver.h"

#include <unistd.h>

cl_icd_dispatch table;
Object platform = {.dispatch = &table, .kind = PLATFORM}, device = {.dispatch = &table, .kind = DEVICE};

#define TEXT(value) return answer(value, strlen(value) + 1, room, out, size_out)
#define VALUE(type, value) return answer(&(type){value}, sizeof(type), room, out, size_out)

static cl_int platform_info(cl_platform_id id, cl_platform_info query, size_t room, void *out, size_t *size_out) {
    // The loader asks these two, and drops a driver that fails them.
    if (query == CL_PLATFORM_EXTENSIONS) TEXT("cl_khr_icd");
    if (query == CL_PLATFORM_ICD_SUFFIX_KHR) TEXT("TEST");
    ENTER("clGetPlatformInfo");
    if ((Object *)id != &platform) return violation(name, CL_INVALID_PLATFORM);
    switch (query) {
    case CL_PLATFORM_NAME: TEXT(text("platform", text("name", "Test")));
    case CL_PLATFORM_VENDOR: TEXT("macroblock");
    case CL_PLATFORM_VERSION: TEXT("OpenCL 1.2 test");
    case CL_PLATFORM_PROFILE: TEXT("FULL_PROFILE");
    default: return CL_INVALID_VALUE;
    }
}

static cl_device_type device_type(void) { return is("type", "cpu") ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU; }

static cl_int device_ids(cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id *ids, cl_uint *count) {
    // Like PoCL's, the first listing is not thread-safe.
    static _Atomic int listing;
    if (listing++) violation("clGetDeviceIDs on two threads", CL_INVALID_OPERATION);
    usleep(2000);
    listing--;
    misbehave("list");
    ENTER("clGetDeviceIDs");
    if ((Object *)id != &platform) return violation(name, CL_INVALID_PLATFORM);
    if (is("list", "error")) return CL_OUT_OF_HOST_MEMORY;
    if (is("list", "empty") || !(type & device_type())) return CL_DEVICE_NOT_FOUND;
    if (ids && room) ids[0] = (cl_device_id)&device;
    if (count) *count = 1;
    return CL_SUCCESS;
}

static cl_int device_info(cl_device_id id, cl_device_info query, size_t room, void *out, size_t *size_out) {
    ENTER("clGetDeviceInfo");
    if ((Object *)id != &device) return violation(name, CL_INVALID_DEVICE);
    if (query == CL_DEVICE_NAME && is("info", "error")) return CL_INVALID_VALUE;
    if (query == CL_DEVICE_NAME && is("info", "huge") && !out) return *size_out = (size_t)-1, CL_SUCCESS;
    bool intel = text("vme", NULL), extension = intel && !is("vme", "dropped");
    switch (query) {
    case CL_DEVICE_NAME: TEXT(text("name", "Test"));
    case CL_DRIVER_VERSION: TEXT(text("driver", "1.0"));
    case CL_DEVICE_VERSION: TEXT(text("version", "OpenCL 1.2 test"));
    case CL_DEVICE_EXTENSIONS:
        TEXT(extension ? "cl_intel_accelerator cl_intel_motion_estimation"
             : intel   ? "cl_intel_accelerator cl_intel_motion_estimation_successor" : "");
    case CL_DEVICE_BUILT_IN_KERNELS:
        TEXT(extension && !is("vme", "unlisted") ? "block_motion_estimate_intel;" : "");
    case CL_DEVICE_PLATFORM: VALUE(Object *, &platform);
    case CL_DEVICE_TYPE: VALUE(cl_device_type, device_type());
    case CL_DEVICE_VENDOR_ID: VALUE(cl_uint, 0x8086);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: VALUE(cl_bool, is("type", "integrated"));
    case CL_DEVICE_GLOBAL_MEM_SIZE: VALUE(cl_ulong, 1 << 30);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: VALUE(cl_ulong, 1 << 28);
    // The least that OpenCL 1.2 allows, and a small GPU's group.
    case CL_DEVICE_LOCAL_MEM_SIZE: VALUE(cl_ulong, 32 << 10);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: VALUE(size_t, 256);
    case CL_DEVICE_MAX_COMPUTE_UNITS: VALUE(cl_uint, number("units", 8));
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT: VALUE(size_t, number("largest_image", 16384));
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE: VALUE(cl_bool, CL_TRUE);
    default: return CL_INVALID_VALUE;
    }
}

static void unimplemented(void) {
    violation("a call that the test driver lacks", CL_INVALID_OPERATION);
    abort();
}

static cl_int platform_ids(cl_uint room, cl_platform_id *ids, cl_uint *count) {
    if (is("list", "no-platform")) return CL_PLATFORM_NOT_FOUND_KHR;
    if (ids && room) ids[0] = (cl_platform_id)&platform;
    if (count) *count = 1;
    return CL_SUCCESS;
}

EXPORT void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return platform_ids;
    if (!strcmp(name, "clGetPlatformInfo")) return platform_info;
    return NULL;
}

static void *function_for_platform(cl_platform_id id, const char *name) {
    return (Object *)id == &platform && !fault("clGetExtensionFunctionAddressForPlatform") ? vme_function(name) : NULL;
}

__attribute__((constructor)) static void fill_table(void) {
    void (*stub)(void) = unimplemented;
    for (size_t at = 0; at < sizeof table; at += sizeof stub) memcpy((char *)&table + at, &stub, sizeof stub);
    table.clGetPlatformInfo = platform_info;
    table.clGetDeviceIDs = device_ids;
    table.clGetDeviceInfo = device_info;
    table.clGetExtensionFunctionAddressForPlatform = function_for_platform;
    fill_forwarded();
    fill_vme();
}
