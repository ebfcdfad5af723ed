/* What the test programs share. */

#include <macroblock.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)
#define OK(call) EXPECT((call) == MB_OK)
/* The call gives that status, with `text` in its message. */
#define FAILS(call, status, text) EXPECT((call) == (status) && strstr(mb_last_error(), text))
#define INVALID(call, text) FAILS(call, MB_ERROR_INVALID_ARGUMENT, text)
#define OPTIONS(type, name) \
    type name;              \
    OK(type##_init(&name, sizeof name))

static inline void expect(bool holds, const char *condition, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: FAILED: %s\nThe last error: %s\n", file, line, condition, mb_last_error());
    exit(EXIT_FAILURE);
}

enum { GAP = 12, UNTOUCHED = 0xa5 };

/* Rows with gaps between them and none after the last, where the sanitizer's guard begins. */
static inline mb_buffer padded(size_t row_bytes, size_t rows) {
    size_t size = rows * (row_bytes + GAP) - GAP;
    void *data = malloc(size);
    EXPECT(data != NULL);
    return (mb_buffer){memset(data, UNTOUCHED, size), size, row_bytes + GAP};
}

static inline void *row(mb_buffer buffer, size_t y) { return (char *)buffer.data + y * buffer.stride; }

/* Writes the rows to `file` unless that is null, checks that the gaps are as they were, and frees them. */
static inline void finish(mb_buffer buffer, FILE *file) {
    for (size_t at = 0; at < buffer.size; at++) {
        uint8_t byte = ((uint8_t *)buffer.data)[at];
        if (at % buffer.stride >= buffer.stride - GAP) EXPECT(byte == UNTOUCHED);
        else if (file) putc(byte, file);
    }
    free(buffer.data);
}
