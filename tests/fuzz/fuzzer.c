/* For libFuzzer. $TARGET names the parser. */
#include "fuzz/targets.h"

#include "base/mem.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const char *bytes, size_t length) {
    static const fuzz_target *target = fuzz_targets;
    while (strcmp(th_must((void *)target->name), getenv("TARGET") ?: "") != 0)
        target++;
    char *text = memcpy(th_calloc(length + 1, 1), bytes, length);
    target->run(text, length);
    free(text);
    return 0;
}
