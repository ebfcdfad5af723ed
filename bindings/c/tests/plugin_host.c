/* Loads a plugin and calls its `main`, as a program does that knows nothing of macroblock. */

#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!plugin) {
        fprintf(stderr, "plugin_host: %s\n", argc > 1 ? dlerror() : "no plugin is named");
        return 1;
    }
    int (*run)(int, char **);
    *(void **)&run = dlsym(plugin, "main");
    return run(argc - 1, argv + 1);
}
