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

/* Defined in wrappers.c. */
extern HIDDEN View own_view;
extern HIDDEN const Function functions[FUNCTION_COUNT];
extern HIDDEN const Release releases[RELEASE_COUNT];
HIDDEN View *prepared_view(void);

/* Defined in tables.h, which finds the library's export. */
HIDDEN Word watch_export(const char *name, unsigned function, Word *arguments, const void *caller);
