// The parts of the C library that HIP programs tend to use without including anything.
#pragma once
#pragma clang system_header

#include "language.h"

#include <float.h> // clang ships these two itself
#include <limits.h>

// Prints nothing. A real device printf costs many registers and may need scratch, so a kernel
// that calls it looks cheaper here than it is.
template <class... _Values> KS_DEVICE int printf(const char *, _Values...) { return 0; }

static KS_DEVICE void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
static KS_DEVICE void *memset(void *to, int value, size_t bytes) { return __builtin_memset(to, value, bytes); }

// What glibc's assert calls. It traps without a message, which is also cheaper than the real one.
static KS_DEVICE void __assert_fail(const char *, const char *, unsigned, const char *) { __builtin_trap(); }

#if __has_include(<stdio.h>)
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#else
extern "C" {
extern struct FILE *stdout, *stderr;
int printf(const char *, ...);
int fprintf(FILE *, const char *, ...);
void *malloc(size_t);
void *calloc(size_t, size_t);
void free(void *);
void *memcpy(void *, const void *, size_t);
void *memset(void *, int, size_t);
int rand();
void srand(unsigned);
void exit(int);
}
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX INT_MAX
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) ((condition) ? (void)0 : __builtin_trap())
#endif
#endif
