/* An OpenCL driver that does what BROKEN says as soon as it is loaded: crash, exit or hang. */

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((constructor)) static void misbehave(void) {
    const char *how = getenv("BROKEN");
    if (!strcmp(how, "exit")) _exit(0);
    while (!strcmp(how, "hang")) pause();
    raise(SIGKILL);
}
