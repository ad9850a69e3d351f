/* The library's allocators. Programs free strings through `allocator->Free` as well as through
   OrtApi.AllocatorFree, so the allocator's own members are hooked. A program's allocator is never
   touched, and its memory is not followed. */

#pragma once

#include "trace.h"
#include "handles.h"
#include "process.h"
#include "watch.h"
#include "wrappers.h"

typedef void *(API_CALL *Alloc)(void *allocator, size_t size);
typedef void(API_CALL *Free)(void *allocator, void *memory);

typedef struct {
  uint32_t version;
  void *alloc, *free, *info, *reserve;
} Allocator;

#define FIRST_VERSION_WITH_RESERVE 18

static void *real_allocs[HOOKS], *real_frees[HOOKS];

/* Set for each address that has held followed memory. Most of what an allocator gives is tensors'
   data, for which this spares the lock. */
static volatile bool *memory_mark(const void *address) {
  static bool marks[4096];
  return &marks[WORD(address) / 16 % sizeof marks];
}

/* The library took or gave back this memory by itself, so what is known of the address is stale. */
SELDOM static void forget_memory(const void *address, bool is_freed) {
  lock_log();
  Handle *handle = find(address);
  if (handle && handle->life.type == TYPE_MEMORY && !(is_freed && handle->state == RELEASED))
    end_life(handle, UNKNOWN, 0);
  unlock();
}

static void *alloc_through(Alloc real, void *allocator, size_t size) {
  void *memory = real(allocator, size);
  if (*memory_mark(memory)) forget_memory(memory, false);
  return memory;
}

static void free_through(Free real, void *allocator, void *memory, const void *caller) {
  if (this_thread.depth) {
    if (*memory_mark(memory)) forget_memory(memory, true);
    real(allocator, memory);
  } else {
    Word arguments[] = {WORD(allocator), WORD(memory), 0};
    watch_call(&own_view, FUNCTION_FREE, (void *)real, arguments, caller);
  }
}

#define X(n)                                                     \
  static void *API_CALL alloc_##n(void *allocator, size_t size) { \
    return alloc_through((Alloc)real_allocs[n], allocator, size); \
  }                                                              \
  static void API_CALL free_##n(void *allocator, void *memory) {  \
    free_through((Free)real_frees[n], allocator, memory, CALLER); \
  }
EACH_HOOK(X)
#undef X

#define X(n) (void *)alloc_##n,
static void *const alloc_hooks[] = {EACH_HOOK(X)};
#undef X
#define X(n) (void *)free_##n,
static void *const free_hooks[] = {EACH_HOOK(X)};
#undef X

static bool hook_member(void **member, void **reals, void *const *hooks) {
  for (int at = 0; at < HOOKS && *member; at++) {
    if (!reals[at]) reals[at] = *member;
    if (*member == reals[at]) __atomic_store_n(member, hooks[at], __ATOMIC_RELEASE);
    if (*member == hooks[at]) return true;
  }
  return !*member;
}

static void hook_allocator(void *address) {
  Allocator *allocator = address;
  bool has_reserve = allocator->version >= FIRST_VERSION_WITH_RESERVE;
  if (hook_member(&allocator->alloc, real_allocs, alloc_hooks) &&
      (!has_reserve || hook_member(&allocator->reserve, real_allocs, alloc_hooks)))
    hook_member(&allocator->free, real_frees, free_hooks);
}

static bool is_hooked(const void *address) {
  const Allocator *allocator = address;
  for (int at = 0; at < HOOKS && allocator; at++)
    if (allocator->free == free_hooks[at]) return true;
  return false;
}
