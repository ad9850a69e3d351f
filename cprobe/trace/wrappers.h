/* The generated part of the trace layer, and the view that ties its wrappers to one real table.

   ortgate/runtime/tracing/source.py writes the .inc files from the records. */

#pragma once

#include "trace.h"
#include "constants.inc"

typedef struct {
  uint32_t number; /* 1024004 for 1.24.4. */
  uint32_t api_version;
  Layout tables[TABLE_COUNT];
} Release;

/* The tables of one library, as they were requested with one version. */
typedef struct View {
  Word (*watch)(struct View *, unsigned function, Word *arguments, const void *caller);
  void *const *wrappers;
  struct View *next;
  uint32_t version;
  uint16_t library, release;
  bool is_exact;
  void *const *real[FUNCTION_COUNT]; /* Each one's slot in the real table; NULL past its end. */
  const void *real_tables[TABLE_COUNT];
  void *tables[TABLE_COUNT][MAX_SLOTS];
} View;

static View own_view;

/* Defined in tables.h, which finds the library's export. */
static Word watch_export(const char *name, unsigned function, Word *arguments, const void *caller);

#define WATCH(function, ...) own_view.watch(&own_view, function, (Word[]){__VA_ARGS__}, CALLER)
#define WATCH_EXPORT(function, ...) watch_export(__func__, function, (Word[]){__VA_ARGS__}, CALLER)

/* The wrappers do next to nothing, and optimising them would be most of the compiler's time. */
#ifdef __clang__
#pragma clang optimize off
#include "unoptimised.inc"
#pragma clang optimize on
#else
#pragma GCC push_options
#pragma GCC optimize("O0")
#include "unoptimised.inc"
#pragma GCC pop_options
#endif
#include "optimised.inc"

static View *prepared_view(void) {
  own_view.wrappers = wrappers;
  return &own_view;
}

EXPORTED View *ortgate_view(void) { return prepared_view(); }
