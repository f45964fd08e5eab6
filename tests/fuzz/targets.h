/* Each gives any bytes to one parser, and aborts if what comes out breaks a promise. */
#ifndef TESTS_TARGETS_H
#define TESTS_TARGETS_H

#include <stddef.h>

typedef struct {
    const char *name;
    void (*run)(const char *bytes, size_t length); /* a NUL follows them */
} fuzz_target;

/* Ends with one that has no name. */
extern const fuzz_target fuzz_targets[];

#endif
