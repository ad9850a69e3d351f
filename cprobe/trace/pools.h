/* Memory that a script's collector frees without a call of `free`: libffi's closures, which are its
   callbacks, and NumPy's small arrays. loader.h sends the functions that tell of those here. */

#pragma once

#include "trace.h"

#define NOTED_CLOSURES 1024

static struct {
  const void *library;
  void *(*alloc)(size_t size, void **code);
  void (*free)(void *closure);
} real_ffi;

/* A closure is freed by one address, and called by another. Newer ones displace older ones. */
static struct {
  void *closure, *code;
} closures[NOTED_CLOSURES];

static void (*tell_callback_freed)(void *code, const void *caller);

static void *noting_closure_alloc(size_t size, void **code) {
  void *closure = real_ffi.alloc(size, code);
  unsigned at = mix(WORD(closure)) % NOTED_CLOSURES;
  if (closure) closures[at].closure = closure, closures[at].code = *code;
  return closure;
}

static void noting_closure_free(void *closure) {
  unsigned at = mix(WORD(closure)) % NOTED_CLOSURES;
  if (tell_callback_freed && closure && closures[at].closure == closure)
    tell_callback_freed(closures[at].code, CALLER);
  real_ffi.free(closure);
}

/* NumPy tells Python's tracemalloc of each array's data, whether or not that is switched on. */
#define NUMPY_DOMAIN 389047

static int (*real_track)(unsigned domain, uintptr_t data, size_t size);
static int (*real_untrack)(unsigned domain, uintptr_t data);
/* A size of 0 says that the data was freed. */
static void (*tell_array)(void *data, size_t size, const void *caller);

static int noting_track(unsigned domain, uintptr_t data, size_t size) {
  if (tell_array && domain == NUMPY_DOMAIN) tell_array(POINTER(data), size ? size : 1, CALLER);
  return real_track(domain, data, size);
}

static int noting_untrack(unsigned domain, uintptr_t data) {
  if (tell_array && domain == NUMPY_DOMAIN) tell_array(POINTER(data), 0, CALLER);
  return real_untrack(domain, data);
}
