/* The generated wrappers. They do next to nothing and are many, so they are a unit of their own,
   which is compiled without optimisation while trace.c is being compiled. */

#include "trace.h"
#include "wrappers.h"

View own_view;

#define WATCH(function, ...) own_view.watch(&own_view, function, (Word[]){__VA_ARGS__}, CALLER)
#define WATCH_EXPORT(function, ...) watch_export(__func__, function, (Word[]){__VA_ARGS__}, CALLER)

#include "wrappers.inc"

View *prepared_view(void) {
  own_view.wrappers = wrappers;
  return &own_view;
}

EXPORTED View *ortgate_view(void) { return prepared_view(); }
