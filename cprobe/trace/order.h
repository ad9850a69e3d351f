/* Calls that are right by themselves, and wrong at their time. All of it needs the lock. */

#pragma once

#include "trace.h"
#include "call.h"
#include "handles.h"
#include "log.h"
#include "process.h"
#include "wrappers.h"

#include <stdio.h>
#include <string.h>

/* RunAsync goes on using its arguments until its callback starts. */
typedef struct PendingRun {
  Call call;
  Word arguments[MAX_ARGUMENTS];
  struct PendingRun *next;
  Tie *ties; /* To its arrays and its callback. A key is the number of a parameter. */
  uint16_t generation;
} PendingRun;

static PendingRun *unfinished_runs;

static void unlist_run(const PendingRun *run) {
  PendingRun **link = &unfinished_runs;
  while (*link && *link != run) link = &(*link)->next;
  if (*link) *link = run->next;
}

static bool keeps(const Handle *holder, const void *address) {
  for (const Tie *tie = holder ? holder->ties : NULL; tie; tie = tie->next)
    if (tie->kind == TIE_HANDLE && tie->address == address && !tie->loss) return true;
  return false;
}

static bool is_using(const Call *call, const void *address) {
  bool uses_kept = call->function->flags & FLAG_USES_KEPT;
  for (unsigned at = 0; at < call->function->checked_count; at++) {
    const Effect *effect = &call->function->effects[at];
    if (effect->use != USE_READ && !is_filled(effect)) continue;
    void *single, *const *entries = entries_of(call, effect, &single);
    for (size_t left = entries ? length_of(call, effect) : 0; left--;)
      if (entries[left] == address || (uses_kept && keeps(find(entries[left]), address)))
        return true;
  }
  return false;
}

/* The site of another thread's call that uses a handle now, or 0. */
SELDOM static unsigned site_using(const void *address) {
  for (const PendingRun *run = unfinished_runs; run; run = run->next)
    if (run->generation == generation && is_using(&run->call, address)) return run->call.site;
  for (uint64_t at = 0; at < log_file->running_count; at++) {
    Running *running = &log_file->running[at];
    if (!__atomic_load_n(&running->started, __ATOMIC_ACQUIRE)) continue;
    unsigned id = log_file->sites[running->site].function;
    if (running->thread == thread_id() || id == FUNCTION_RUN_ASYNC) continue;
    Call other = {.function = &functions[id], .arguments = running->arguments};
    /* Once that call has returned, its arrays may hold anything. */
    if (is_using(&other, address) && __atomic_load_n(&running->started, __ATOMIC_ACQUIRE))
      return running->site;
  }
  return 0;
}

static bool has_env(void) {
  for (const Handle *handle = handles; handle != handles + capacity; handle++)
    if (handle->state == OWNED && handle->life.type == TYPE_ENV) return true;
  return false;
}

/* A fork copies no thread, so a child's session has lost its pool. */
static bool has_lost_threads(const Handle *handle) {
  return handle->life.type == TYPE_SESSION && handle->generation != generation &&
         !(handle->traits & (TRAIT_ONE_THREAD | TRAIT_SHARED_THREADS));
}

static void set_trait(Handle *handle, unsigned trait, bool is_set) {
  handle->traits = is_set ? handle->traits | trait : handle->traits & ~trait;
}

/* The options that decide what a session needs later. */
SELDOM static void note_option(const Call *call) {
  Handle *options = find(POINTER(call->arguments[0]));
  unsigned id = call->function - functions;
  if (!options) return;
  if (id == FUNCTION_SET_THREADS) set_trait(options, TRAIT_ONE_THREAD, call->arguments[1] == 1);
  if (id == FUNCTION_SHARE_THREADS) set_trait(options, TRAIT_SHARED_THREADS, true);
  if (id != FUNCTION_ADD_CONFIG) return;
  const char *key = POINTER(call->arguments[1]);
  bool is_on = !strcmp(POINTER(call->arguments[2]), "1");
  if (!strcmp(key, "session.use_ort_model_bytes_directly"))
    set_trait(options, TRAIT_MODEL_IN_PLACE, is_on);
  if (!strcmp(key, "session.use_ort_model_bytes_for_initializers"))
    set_trait(options, TRAIT_WEIGHTS_IN_PLACE, is_on);
}

/* There is one env. Asking for it again is fine, but a logger or a pool then has no effect. */
SELDOM static void note_env(Call *call, const Handle *existing) {
  static Word first_argument;
  unsigned id = call->function - functions;
  if (!existing) {
    first_argument = call->arguments[0];
  } else if (id != FUNCTION_CREATE_ENV) {
    bool is_repeated = log_file->sites[existing->life.made].function == id &&
                       (first_argument == call->arguments[0] || call->function->arity == 2);
    if (!is_repeated) record_at(call, FAULT_SECOND_ENV, 0, existing->life, (Life){0});
  }
}

SELDOM static void note_failure(Call *call, const View *view, const void *status) {
  typedef const char *(API_CALL *GetMessage)(const void *status);
  void *const *slot = view->real[FUNCTION_GET_MESSAGE];
  const char *message = slot ? ((GetMessage)*slot)(status) : "";
  lock_log();
  log_file->failed_site = call->site;
  log_file->failed_at = log_file->calls;
  snprintf(log_file->failure, sizeof log_file->failure, "%s", message ? message : "");
  if (call->function->flags & FLAG_ADDS_PROVIDER && !has_env())
    record_at(call, FAULT_NO_ENV, 0, (Life){0}, (Life){0});
  unlock();
}

static void note_unloading(unsigned library) {
  lock_log();
  for (Handle *handle = handles; handle != handles + capacity; handle++) {
    bool is_live_session = handle->state == OWNED && handle->life.type == TYPE_SESSION &&
                           handle->generation == generation && !handle->has_outlived_library;
    if (!is_live_session || log_file->sites[handle->life.made].library != library) continue;
    handle->has_outlived_library = true;
    add_fault(&(Fault){FAULT_UNLOADED, handle->life.made, 0, handle->life});
  }
  unlock();
}
