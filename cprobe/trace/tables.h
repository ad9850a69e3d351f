/* The tables that the program gets in place of the library's. */

#pragma once

#include "trace.h"
#include "handles.h"
#include "log.h"
#include "order.h"
#include "process.h"
#include "stacks.h"
#include "system.h"
#include "watch.h"
#include "wrappers.h"

#include <stdio.h>
#include <string.h>

static View *views;

typedef struct {
  const ApiBase *real;
  ApiBase ours;
  uint16_t index; /* In the log. */
} Attached;

static Attached attached[HOOKS];

/* The newest recorded release that is not newer than the library. It is not exact when the library
   may have slots that the record lacks. */
static unsigned release_of(const char *version, uint32_t requested, bool *is_exact) {
  unsigned major, minor, patch, at = RELEASE_COUNT - 1;
  bool is_numbered = sscanf(version, "%3u.%3u.%3u", &major, &minor, &patch) == 3;
  uint32_t number = is_numbered ? (major * 1000 + minor) * 1000 + patch : UINT32_MAX;
  while (at > 0 && releases[at].number > number) at--;
  while (at < RELEASE_COUNT - 1 && releases[at].api_version < requested) at++;
  *is_exact = releases[at].number / 1000 == number / 1000 && releases[at].api_version >= requested;
  return at;
}

static const void *unwatched(const void *real) {
  lock_log();
  log_file->unwatched_tables++;
  blind_until = UINT64_MAX;
  unlock();
  return real;
}

static const void *wrap_table(View *view, unsigned table, void *const *real) {
  const Layout *layout = &releases[view->release].tables[table];
  if (!real) return NULL;
  if (!layout->functions) return unwatched(real);
  lock();
  bool is_new = view->real_tables[table] != real;
  for (unsigned slot = 0; is_new && slot < layout->function_count; slot++) {
    unsigned function = layout->functions[slot];
    bool is_inside = slot < layout->length;
    bool may_exist = is_inside || !view->is_exact || !layout->is_recorded;
    view->real[function] = may_exist ? &real[slot] : NULL;
    view->tables[table][slot] = is_inside && !real[slot] ? NULL : view->wrappers[function];
#if defined(_WIN32) && !defined(_WIN64)
    /* Here a function pops its own arguments, so one of unknown type cannot be wrapped. */
    if (functions[function].flags & FLAG_UNRECORDED)
      view->tables[table][slot] = may_exist ? real[slot] : NULL;
#endif
  }
  view->real_tables[table] = real;
  unlock();
  return view->tables[table];
}

/* A wrapper is not told which table it was read from. So each library, and each version that is
   requested of it, gets wrappers of its own: those of a further copy of this file. */
static View *view_for(const void *real, unsigned library, uint32_t version) {
  lock_log();
  View *view = views;
  while (view && !(view->real_tables[TABLE_MAIN] == real && view->library == library &&
                   view->version == version))
    view = view->next;
  bool is_first = !view && !own_view.version;
  if (is_first) own_view.version = version;
  const char *version_string = log_file->libraries[library].version;
  unlock();
  if (view) return view;

  void *copy = is_first ? NULL : load_copy(in_folder(STAND_IN_NAME).text, new_path("copy").text);
  View *(*give_view)(void) = copy ? find_symbol(copy, "ortgate_view") : NULL;
  if (!is_first && !give_view) return NULL;
  view = is_first ? prepared_view() : give_view();
  view->watch = watch;
  view->library = library;
  view->version = version;
  view->release = release_of(version_string, version, &view->is_exact);
  wrap_table(view, TABLE_MAIN, real);
  lock();
  view->next = views;
  views = view;
  unlock();
  return view;
}

/* For a function that returns a table. GetTrainingApi takes a version of its own. */
static const void *wrap_returned(View *view, const Function *function, const Word *arguments) {
  void *const *real = POINTER(arguments[function->arity]);
  uint32_t version = function->arity ? (uint32_t)arguments[0] : 0;
  if (real && version) view = view_for(view->real_tables[TABLE_MAIN], view->library, version);
  return view ? wrap_table(view, function->table, real) : unwatched(real);
}

/* After GetExecutionProviderApi(name, version, &table). The library gives every version the same
   table. This says whether the table is one that has a record. */
SELDOM static bool wrap_providers_table(View *view, const Word *arguments) {
  const void **table = POINTER(arguments[2]);
  if (strcmp(POINTER(arguments[0]), PROVIDER_NAME)) return false;
  *table = wrap_table(view, TABLE_PROVIDER, *table);
  return true;
}

static const void *get_api(const Attached *library, uint32_t version) {
  const void *real = library->real->get_api(version);
  int error = last_error();
  lock_log();
  if (!real) log_file->refused_version = version;
  /* A library that only forwards to another gives a table that is wrapped already. */
  const View *wrapping = views;
  while (wrapping && wrapping->tables[TABLE_MAIN] != real) wrapping = wrapping->next;
  unlock();
  set_last_error(error);
  if (!real || wrapping) return real;
  View *view = version ? view_for(real, library->index, version) : NULL;
  set_last_error(error);
  return view ? view->tables[TABLE_MAIN] : unwatched(real);
}

#define X(n) \
  static const void *API_CALL get_api_##n(uint32_t version) { \
    return get_api(&attached[n], version); \
  }
EACH_HOOK(X)
#undef X
#define X(n) get_api_##n,
static const void *(API_CALL *const get_api_hooks[])(uint32_t) = {EACH_HOOK(X)};
#undef X

static void start(const char *trace_folder) {
  static bool has_started;
  if (__atomic_load_n(&has_started, __ATOMIC_ACQUIRE)) return;
  lock();
  bool is_first = !has_started;
  if (is_first) {
    snprintf(folder, sizeof folder, "%s", trace_folder);
    aborts_on_fault = exists(in_folder("abort").text);
    __atomic_store_n(&has_started, true, __ATOMIC_RELEASE);
  }
  unlock();
  if (is_first) watch_process(), prepare_stacks();
}

/* Give the OrtApiBase that stands in for a library's. A hook is reused after an unload. */
EXPORTED const ApiBase *ortgate_attach(const char *trace_folder, unsigned hook, const ApiBase *real,
                                       bool is_new) {
  Attached *library = &attached[hook];
  int error = last_error();
  start(trace_folder);
  if (!real) return NULL;
  if (!is_new && __atomic_load_n(&library->real, __ATOMIC_ACQUIRE) == real) return &library->ours;

  Library found = {0};
  const char *version = real->get_version_string ? real->get_version_string() : NULL;
  snprintf(found.version, sizeof found.version, "%s", version ? version : "");
  locate_code(real, &found.location);
  lock_log();
  unsigned at = 0;
  while (at < log_file->library_count && memcmp(&log_file->libraries[at], &found, sizeof found))
    at++;
  if (at == MAX_LIBRARIES) at--;
  if (at == log_file->library_count) log_file->library_count++;
  log_file->libraries[at] = found;
  library->index = at;
  library->ours = (ApiBase){get_api_hooks[hook], real->get_version_string};
  __atomic_store_n(&library->real, real, __ATOMIC_RELEASE);
  unlock();
  set_last_error(error);
  return &library->ours;
}

EXPORTED void ortgate_unloading(unsigned hook) { note_unloading(attached[hook].index); }

/* As a stand-in, this file is loaded in place of the library that ortgate names in a variable. */
SELDOM static void *load_real_library(void) {
  char setting[MAX_PATH_BYTES];
  read_variable(FOLDER_VARIABLE, setting);
  if (!setting[0]) {
    fputs("ortgate: this stand-in library works only under `ortgate trace --library`\n", stderr);
    return NULL;
  }
  start(setting);
  /* Tables and hooks point into this file, so a reference is kept that outlasts the program's. */
  Location own = {0};
  locate_code(functions, &own);
  load_library(own.module);

  read_variable(LIBRARY_VARIABLE, setting);
  void *library = load_library(setting);
  void *entry = library ? find_symbol(library, "OrtGetApiBase") : NULL;
  if (!entry) {
    const char *reason = library ? "it does not export OrtGetApiBase" : load_error();
    lock_log();
    snprintf(log_file->load_error, sizeof log_file->load_error, "%s", reason);
    unlock();
  }
  return entry ? library : NULL;
}

static void *real_export(const char *name) {
  static void *library;
  if (!__atomic_load_n(&library, __ATOMIC_ACQUIRE))
    __atomic_store_n(&library, load_real_library(), __ATOMIC_RELEASE);
  return library ? find_symbol(library, name) : NULL;
}

EXPORTED const ApiBase *API_CALL OrtGetApiBase(void) {
  const ApiBase *(API_CALL *entry)(void) = real_export("OrtGetApiBase");
  return entry ? ortgate_attach(folder, 0, entry(), false) : NULL;
}

/* The stand-in exports every provider's function, though a build has only some of them. */
Word watch_export(const char *name, unsigned function, Word *arguments, const void *caller) {
  void *real = real_export(name);
  if (real) return watch_call(&own_view, function, real, arguments, caller);
  return error_status(&own_view, "this build of ONNX Runtime lacks that execution provider");
}
