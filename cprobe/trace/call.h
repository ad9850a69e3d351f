/* One call on its way through the layer. */

#pragma once

#include "trace.h"
#include "handles.h"
#include "log.h"
#include "process.h"

typedef struct {
  const Function *function;
  Word *arguments; /* The result follows them. */
  unsigned site;
  uint64_t started;
  Running *running;
  void **before; /* The entries of an array that the call may change. */
  const Effect *to_hold; /* The release whose address the layer tries to keep. */
  bool is_in_callback, has_fault, is_refused;
} Call;

/* `subject` is the number of an effect or, from FAULT_KEPT_RELEASED on, of a parameter. */
SELDOM static void record_at(Call *call, FaultKind kind, unsigned subject, Life handle,
                             Life other) {
  Fault fault = {kind, call->site, subject, handle, other};
  for (unsigned at = 0; at < call->function->arity; at++) {
    const Handle *argument = find(POINTER(call->arguments[at]));
    fault.types[at] = argument && argument->state != RELEASED ? argument->life.type : 0;
  }
  add_fault(&fault);
  call->has_fault |= kind < FIRST_WARNING;
  call->is_refused |= kind != FAULT_NEWER_SLOT && kind < FIRST_FORWARDED;
}

static void record(Call *call, FaultKind kind, const Effect *effect, Life handle, Life other) {
  record_at(call, kind, effect ? effect - call->function->effects : 0, handle, other);
}

static bool is_filled(const Effect *effect) {
  return effect->use == USE_FILLED || effect->use == USE_FILLED_LATER;
}

static size_t length_of(const Call *call, const Effect *effect) {
  if (effect->length == NONE) return 1;
  Word count = call->arguments[effect->length];
  if (effect->depth == 2) return count ? *(const size_t *)POINTER(count) : 0;
  return (int64_t)count < 0 ? 0 : (size_t)count;
}

/* The handles that an effect's parameter holds, of which there are `length_of`. */
static void *const *entries_of(const Call *call, const Effect *effect, void **single) {
  *single = POINTER(call->arguments[effect->parameter]);
  return effect->depth ? *single : single;
}
