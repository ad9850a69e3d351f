/* A script's callback is a closure of libffi's, which the collector frees like any object.
   loader.h sends libffi's two functions through here, so that the layer hears of that. */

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
