/* The trace layer's core: it stands between a program and ONNX Runtime, follows the life of each
   handle, and records what does not fit. Python judges and words what is recorded.

   Each generated wrapper packs its arguments into words and calls `watch`. The function's effects
   say which of them are handles, and what the call does with them. An address that is not known is
   never a fault, because handles also come from calls that the layer does not see. */

#include "trace.h"
#include "allocators.h"
#include "borrowing.h"
#include "call.h"
#include "handles.h"
#include "holding.h"
#include "loader.h"
#include "log.h"
#include "order.h"
#include "outputs.h"
#include "process.h"
#include "stacks.h"
#include "system.h"
#include "tables.h"
#include "texts.h"
#include "watch.h"
#include "wrappers.h"

#include <stdlib.h>
#include <string.h>

static bool has_callbacks;

#define ORT_FAIL 1
#define MAX_ERROR_CODE 63
#define REFUSAL "ortgate trace refused this call, which would corrupt memory; see its report"

SELDOM static bool is_anything_running(void) {
  for (uint64_t at = 0; at < log_file->running_count; at++)
    if (__atomic_load_n(&log_file->running[at].started, __ATOMIC_RELAXED)) return true;
  return pending_runs;
}

/* A callback gets handles, and a table, straight from the library, and may give handles back as
   results. It runs inside a call, on the caller's thread or on one of the library's. */
static bool may_be_in_callback(void) {
  if (this_thread.depth) return true;
  if (this_thread.is_programs) return false;
  this_thread.is_programs = !has_callbacks || !is_anything_running();
  return !this_thread.is_programs;
}

/* This takes the loader's lock, so it must not hold ours. */
SELDOM static void trace_thread_back(const void *real) {
  this_thread.is_traced_back = true;
  if (!this_thread.depth && !this_thread.is_programs) this_thread.is_programs = is_outside(real);
}

/* Whether something that the layer did not see being made may lie at this address now. */
static bool may_be_stale(const Call *call, const Handle *handle, unsigned expected) {
  if (handle->life.type == TYPE_MEMORY && expected != TYPE_MEMORY) return true;
  if (handle->state == OWNED) return false;
  if (call->is_in_callback || handle->changed < blind_until) return true;
  /* An allocator's memory may lie where any handle once did. */
  if (expected == TYPE_MEMORY) return handle->life.type != TYPE_MEMORY;
  /* Exported functions make statuses. One starts with its code, which `release` clears. */
  if (expected == TYPE_STATUS) return *(const uint32_t *)handle->address - 1 < MAX_ERROR_CODE;
  /* A program may build an allocator of its own anywhere. */
  return expected == TYPE_ALLOCATOR && !is_hooked(handle->address);
}

SELDOM static void check_doubtful(Call *call, const Effect *effect, Handle *handle) {
  if (may_be_stale(call, handle, effect->type)) return;
  bool is_given_up = effect->use >= USE_RELEASED && effect->use <= USE_TAKEN_IF_CLEARED;
  Life none = {0}, owner;
  if (handle->state == RELEASED) {
    Life life = handle->life.type == effect->type ? handle->life : handle->earlier;
    if (life.type == effect->type) record(call, FAULT_RELEASED, effect, life, none);
  } else if (handle->life.type != effect->type) {
    if (handle->has_two_types) return;
    Life earlier = handle->earlier.type == effect->type ? handle->earlier : none;
    record(call, FAULT_OTHER_TYPE, effect, handle->life, earlier);
    if (is_given_up) uncount(handle);
  } else if (is_given_up) {
    if (handle->state == BORROWED) record(call, FAULT_NOT_OWNED, effect, handle->life, none);
  } else if (handle->owner && has_lost_owner(handle, &owner)) {
    record(call, FAULT_OWNER_RELEASED, effect, handle->life, owner);
  }
}

static inline Handle *check_handle(Call *call, const Effect *effect, const void *address) {
  Handle *handle = find(address);
  if (!handle) return NULL;
  bool is_usable = handle->state == OWNED || (handle->state == BORROWED && effect->use == USE_READ);
  if (!is_usable || handle->life.type != effect->type || handle->owner)
    check_doubtful(call, effect, handle);
  if (!is_usable || call->is_refused) return handle;
  bool is_used = call->function->flags & FLAG_USES_KEPT;
  if (handle->ties && is_used) check_ties(call, effect, handle);
  if (has_lost_threads(handle) && (is_used || effect->use == USE_RELEASED))
    record_at(call, FAULT_AFTER_FORK, effect->parameter, handle->life, (Life){0});
  return handle;
}

static bool is_followed(const Call *call, const Effect *effect) {
  return effect->type != TYPE_MEMORY || is_hooked(POINTER(call->arguments[effect->owner]));
}

/* This comes before the real call, because another thread may get the address right after it. */
static void release(Call *call, const Effect *effect, Handle *handle) {
  if (handle->state != OWNED || handle->life.type != effect->type) {
    if (handle->state != RELEASED) end_life(handle, UNKNOWN, 0);
    return;
  }
  bool has_company = (log_file->running_count > 1 || unfinished_runs) && !call->is_in_callback;
  unsigned user = has_company && handle->references == 1 ? site_using(handle->address) : 0;
  if (user) {
    record(call, FAULT_IN_USE, effect, handle->life, (Life){0, user, 0});
    uncount(handle);
  } else if (--handle->references == 0) {
    end_life(handle, RELEASED, call->site);
    if (effect->type == TYPE_STATUS) *(uint32_t *)handle->address = 0;
    call->to_hold = effect;
  }
}

SELDOM static void check_array(Call *call, const Effect *effect, void **entries) {
  size_t length = length_of(call, effect);
  char byte;
  for (size_t at = 0; at < length && !call->is_refused; at++) {
    bool is_unknown = !check_handle(call, effect, entries[at]) && entries[at];
    if (is_filled(effect) && is_unknown && peek(entries[at], &byte, 1) == UNMAPPED)
      record(call, FAULT_WILD_OUTPUT, effect, (Life){0}, (Life){0});
  }
}

/* This comes after every check, since it might be given the block of a freed name. */
SELDOM static void copy_array(Call *call, const Effect *effect) {
  void **entries = POINTER(call->arguments[effect->parameter]);
  size_t length = entries ? length_of(call, effect) : 0;
  if (entries)
    call->before = memcpy(allocate(length, sizeof *entries), entries, length * sizeof *entries);
}

static void check_argument(Call *call, const Effect *effect) {
  void *argument = POINTER(call->arguments[effect->parameter]);
  Life none = {0};
  if (effect->use == USE_REQUIRED) {
    const Handle *handle = find(argument);
    if (!argument && length_of(call, effect)) record(call, FAULT_NULL_RESULT, effect, none, none);
    /* The result would be written over a handle's own memory. */
    if (handle && handle->state == OWNED && handle->life.type != TYPE_MEMORY)
      record(call, FAULT_OTHER_TYPE, effect, handle->life, none);
  } else if (effect->use == USE_PATH) {
    if (argument && is_narrow_path(argument)) record(call, FAULT_NARROW_PATH, effect, none, none);
  } else if (effect->depth) {
    if (argument) check_array(call, effect, argument);
  } else if (is_followed(call, effect)) {
    Handle *handle = check_handle(call, effect, argument);
    call->running->types[effect->parameter] = handle ? handle->life.type : 0;
    if (handle && effect->use == USE_RELEASED && !call->is_refused) release(call, effect, handle);
  }
}

static Running *note_running(const Call *call, unsigned arity) {
  static Running overflow;
  Log *log = log_file;
  uint64_t at = 0;
  while (at < MAX_RUNNING && __atomic_load_n(&log->running[at].started, __ATOMIC_ACQUIRE)) at++;
  if (at == log->running_count && at < MAX_RUNNING) log->running_count++;
  Running *running = at < MAX_RUNNING ? &log->running[at] : &overflow;
  running->thread = thread_id();
  running->site = call->site;
  memset(running->types, 0, sizeof running->types);
  for (unsigned left = arity; left--;) running->arguments[left] = call->arguments[left];
  __atomic_store_n(&running->started, call->started, __ATOMIC_RELEASE);
  log->sites[call->site].calls++;
  log->recent[log->calls++ % MAX_RECENT] = call->site;
  return running;
}

static void enter(Call *call, const Function *function, const View *view, const void *real) {
  Life none = {0};
  call->is_in_callback = may_be_in_callback();
  call->started = ++ticks;
  call->running = note_running(call, function->arity);
  if (call->is_in_callback) log_file->callback_calls++;
  if (!real) return record(call, FAULT_PAST_END, NULL, none, none);
  if (function->since > view->version) record(call, FAULT_NEWER_SLOT, NULL, none, none);
  const Effect *effect = function->effects, *end = effect + function->checked_count;
  /* Once one argument is wrong, no other can be trusted as a pointer. */
  for (; effect < end; effect++)
    if (!call->is_refused) check_argument(call, effect);
  if (function->link_count) check_pointers(call);
  for (effect = function->effects; effect < end; effect++)
    if (effect->depth && effect->use != USE_READ && !call->is_refused) copy_array(call, effect);
}

static inline void note_result(Call *call, const Effect *effect, void *address) {
  const void *owner = POINTER(call->arguments[effect->owner]);
  if (!address) return;
  Handle *known = effect->use == USE_SHARED ? find(address) : NULL;
  bool is_counted = known && known->state == OWNED && known->life.type == effect->type;
  if (effect->use == USE_SHARED) note_env(call, is_counted ? known : NULL);
  if (is_counted) {
    known->references++;
  } else if (effect->use >= USE_VIEWED) {
    lend(address, effect->type, call->site, effect->use == USE_VIEWED ? owner : NULL);
    if (effect->use == USE_LASTING) hook_allocator(address);
  } else if ((call->is_in_callback && effect->use != USE_SHARED) || !is_followed(call, effect)) {
    forget(address);
  } else {
    Handle *handle = begin_life(address, OWNED, effect->type, call->site);
    if (effect->type == TYPE_MEMORY) *memory_mark(address) = true;
    if (effect->use == USE_DEPENDENT) set_owner(handle, owner);
    if (effect->type == TYPE_ALLOCATOR) hook_allocator(address);
  }
}

static void hand_over(const Call *call, const Effect *effect, const void *address) {
  Handle *handle = find(address);
  if (!handle || handle->state != OWNED || handle->born > call->started) return;
  end_life(handle, BORROWED, call->site);
  set_owner(handle, POINTER(call->arguments[effect->owner]));
}

static inline void note_effect(Call *call, const Effect *effect) {
  void *argument = POINTER(call->arguments[effect->parameter]);
  if (!argument) return;
  if (effect->use == USE_TAKEN) return hand_over(call, effect, argument);
  if (!effect->depth) return note_result(call, effect, argument);
  void **entries = effect->depth == 2 ? *(void ***)argument : argument;
  for (size_t at = 0, length = entries ? length_of(call, effect) : 0; at < length; at++) {
    if (effect->use == USE_TAKEN_IF_CLEARED) {
      if (!entries[at]) hand_over(call, effect, call->before[at]);
    } else if (effect->use >= USE_OWNED || !call->before[at]) {
      note_result(call, effect, entries[at]);
    }
  }
}

static void leave(Call *call, const Function *function, const View *view) {
  const Effect *effect = function->effects + function->first_change;
  const Effect *end = function->effects + function->effect_count;
  /* A returned status is the last effect. With one the call has failed, and did nothing else. */
  bool returns_status = function->returns == RETURNS_STATUS && effect < end;
  bool has_failed = returns_status && call->arguments[function->arity];
  end -= returns_status;
  if (effect == end && !has_failed && !function->link_count) return;
  if (has_failed && function != &functions[FUNCTION_CREATE_STATUS])
    note_failure(call, view, POINTER(call->arguments[function->arity]));
  lock_log();
  if (has_failed) note_effect(call, end);
  else for (; effect < end; effect++) note_effect(call, effect);
  for (unsigned at = 0; at < function->link_count && !has_failed; at++)
    note_link(call, &function->links[at]);
  unlock();
}

/* Some calls change what the layer can know from then on. */
SELDOM static void note_flags(const Call *call, View *view, Word result) {
  const Function *function = call->function;
  bool has_succeeded = function->returns == RETURNS_STATUS ? !result : result;
  bool is_wrapped = function == &functions[FUNCTION_GET_PROVIDER_API] && has_succeeded &&
                    wrap_providers_table(view, call->arguments);
  lock_log();
  has_providers |= function->flags & FLAG_ADDS_PROVIDER && has_succeeded;
  if (function->flags & FLAG_SETS_OPTION && has_succeeded) note_option(call);
  has_callbacks |= function->flags & FLAG_CALLS_BACK;
  if (function->flags & FLAG_UNRECORDED && blind_until < ++ticks) blind_until = ticks;
  if (function->flags & FLAG_UNWATCHED && has_succeeded && !is_wrapped) {
    log_file->unwatched_tables++;
    blind_until = UINT64_MAX;
  }
  unlock();
}

/* RunAsync fills its outputs after it has returned, so its callback is wrapped too. */
typedef void (*RunCallback)(void *data, void **outputs, size_t count, void *status);

SELDOM static void end_run(PendingRun *run) {
  lock();
  unlist_run(run);
  while (run->ties) drop_tie(&run->ties);
  pending_runs--;
  unlock();
  free(run->call.before);
  free(run);
}

static void finish_run(void *data, void **outputs, size_t count, void *status) {
  PendingRun *run = data;
  const Function *function = run->call.function;
  const Effect *end = function->effects + function->effect_count;
  lock_log();
  unlist_run(run);
  for (const Tie *tie = run->ties; tie; tie = tie->next) {
    FaultKind kind = tie->loss == FAULT_BUFFER_FREED ? FAULT_FREED_WHILE_PENDING : tie->loss;
    if (kind) record_at(&run->call, kind, tie->key, (Life){0}, tie->life);
  }
  if (!run->call.has_fault) check_ties_again(&run->call);
  if (status) begin_life(status, OWNED, TYPE_STATUS, run->call.site);
  for (const Effect *effect = function->effects; effect < end; effect++)
    if (effect->use == USE_FILLED_LATER && !status) note_effect(&run->call, effect);
  unlock();
  RunCallback callback = (RunCallback)POINTER(run->arguments[function->arity - 2]);
  if (callback) callback(POINTER(run->arguments[function->arity - 1]), outputs, count, status);
  end_run(run);
}

static void tie_argument(PendingRun *run, unsigned parameter) {
  tie_once(&run->ties, (Tie){.address = POINTER(run->arguments[parameter]), .key = parameter,
                             .life = {0, run->call.site, 0}, .kind = TIE_BUFFER});
}

SELDOM static PendingRun *begin_run(Call *call) {
  unsigned arity = call->function->arity;
  PendingRun *run = allocate(1, sizeof *run);
  run->call = *call;
  run->call.arguments = memcpy(run->arguments, call->arguments, arity * sizeof(Word));
  call->before = NULL;
  call->arguments[arity - 2] = WORD(finish_run);
  call->arguments[arity - 1] = WORD(run);
  lock();
  tie_argument(run, arity - 2);
  for (unsigned at = 0; at < call->function->checked_count; at++)
    if (call->function->effects[at].depth) tie_argument(run, call->function->effects[at].parameter);
  run->generation = generation;
  run->next = unfinished_runs;
  unfinished_runs = run;
  pending_runs++;
  unlock();
  return run;
}

/* A status of the layer's own making is no leak of the program's. */
SELDOM static Word error_status(const View *view, const char *message) {
  typedef void *(API_CALL *CreateStatus)(int code, const char *message);
  void *const *slot = view->real[FUNCTION_CREATE_STATUS];
  void *status = slot ? ((CreateStatus)*slot)(ORT_FAIL, message) : NULL;
  lock_log();
  if (status) uncount(begin_life(status, OWNED, TYPE_STATUS, 0));
  unlock();
  return WORD(status);
}

SELDOM static Word refusal(const View *view, Returns returns) {
  if (returns == RETURNS_STATUS) return error_status(view, REFUSAL);
  return returns == RETURNS_TEXT ? WORD(REFUSAL) : returns == RETURNS_ERROR_CODE ? ORT_FAIL : 0;
}

static Word watch_call(View *view, unsigned id, void *real, Word *arguments, const void *caller) {
  const Function *function = &functions[id];
  Call call = {.function = function, .arguments = arguments};
  Word *result = &arguments[function->arity];
  bool is_new_site = false;
  int error = last_error();
  Stack stack;
  capture_stack(&stack, caller, arguments);
  if (has_callbacks && !this_thread.is_traced_back) trace_thread_back(real);
  lock_log();
  call.site = find_site(view, id, stack.hash, &is_new_site);
  enter(&call, function, view, real);
  unlock();
  if (is_new_site) locate_site(call.site, &stack);
  if (call.has_fault) abort_if_asked();

  if (call.is_refused) {
    *result = refusal(view, function->returns);
  } else {
    PendingRun *run = id == FUNCTION_RUN_ASYNC ? begin_run(&call) : NULL;
    this_thread.depth++;
    this_thread.site = call.site;
    set_last_error(error);
    *result = function->flags & FLAG_LENDS_TEXT ? forward_lending(&call, real)
                                                : function->forward(real, arguments);
    error = last_error();
    if (id == FUNCTION_RUN && !*result && !has_providers && call.before) guard_outputs(&call, view);
    if ((id == FUNCTION_GET_DATA || id == FUNCTION_GET_CONST_DATA) && !*result) note_data(&call);
    if (call.to_hold)
      hold(POINTER(arguments[call.to_hold->parameter]), call.to_hold->type,
           log_file->sites[call.site].calls > BUSY_CALLS);
    this_thread.depth--;
    if (function->flags & FLAG_USES_KEPT && !run && !call.has_fault && tie_count)
      lock_log(), check_ties_again(&call), unlock();
    if (run && *result) end_run(run);
    leave(&call, function, view);
    if (function->flags & ~(FLAG_USES_KEPT | FLAG_LENDS_TEXT))
      note_flags(&call, view, *result);
    if (function->table != NONE) *result = WORD(wrap_returned(view, function, arguments));
  }
  if (call.before) free(call.before);
  __atomic_store_n(&call.running->started, 0, __ATOMIC_RELEASE);
  set_last_error(error);
  return *result;
}

static Word watch(View *view, unsigned id, Word *arguments, const void *caller) {
  return watch_call(view, id, view->real[id] ? *view->real[id] : NULL, arguments, caller);
}
