/* What is known of each address that has held a handle. All of it needs the lock.

   Owned handles are kept until they are released. Released and borrowed ones are dropped when the
   table fills, so its size follows the live handles and not the calls. */

#pragma once

#include "trace.h"
#include "log.h"
#include "process.h"
#include "ties.h"
#include "wrappers.h"

#include <stdlib.h>

#define KEPT_TICKS 32768
#define MIN_CAPACITY 1024

typedef enum { UNKNOWN, OWNED, BORROWED, RELEASED } State;

/* What session options, and the sessions that are made from them, were set to. */
enum {
  TRAIT_ONE_THREAD = 1,
  TRAIT_SHARED_THREADS = 2,
  TRAIT_MODEL_IN_PLACE = 4,
  TRAIT_WEIGHTS_IN_PLACE = 8,
  TRAITS_IN_PLACE = TRAIT_MODEL_IN_PLACE | TRAIT_WEIGHTS_IN_PLACE,
};

typedef struct {
  const void *address, *owner;
  Tie *ties;
  uint64_t born, owner_born, changed; /* In ticks. `born` tells two lives of one address apart. */
  uint32_t references;
  Life life, earlier;
  uint16_t counted_in; /* The generation whose log has it among a site's live handles, or 0. */
  uint16_t generation;
  uint8_t state, owner_type, traits;
  bool has_outlived_library;
  bool is_kept; /* Another handle has had a tie to it. */
  bool has_two_types; /* An object and its first member share an address. */
} Handle;

static Handle *handles;
static size_t capacity, used;
static uint64_t ticks;
/* A call that is not understood may have made handles at addresses that were released before. */
static uint64_t blind_until;

static inline Handle *place_of(const void *address) {
  size_t at = (size_t)(WORD(address) * 0x9e3779b97f4a7c15u >> 32);
  while (at &= capacity - 1, handles[at].address && handles[at].address != address) at++;
  return &handles[at];
}

static inline Handle *find(const void *address) {
  Handle *handle = address && capacity ? place_of(address) : NULL;
  return handle && handle->state != UNKNOWN ? handle : NULL;
}

static bool is_worth_keeping(const Handle *handle) {
  return handle->state == OWNED || (handle->state && handle->changed + KEPT_TICKS > ticks);
}

SELDOM static void rebuild_handles(void) {
  Handle *old = handles, *end = handles + capacity;
  used = 0;
  for (Handle *handle = old; handle != end; handle++) used += is_worth_keeping(handle);
  for (capacity = MIN_CAPACITY; capacity < 3 * used;) capacity *= 2;
  handles = allocate(capacity, sizeof(Handle));
  for (Handle *handle = old; handle != end; handle++)
    if (is_worth_keeping(handle)) *place_of(handle->address) = *handle;
  free(old);
}

static unsigned kind_of(unsigned type) {
  return type == TYPE_STATUS ? KIND_STATUS : type == TYPE_MEMORY ? KIND_MEMORY : KIND_OTHER;
}

/* From now on it is no leak. */
static inline void uncount(Handle *handle) {
  if (handle->counted_in == generation)
    log_file->sites[handle->life.made].live[kind_of(handle->life.type)]--;
  handle->counted_in = 0;
}

static inline void end_life(Handle *handle, State state, unsigned site) {
  uncount(handle);
  while (handle->ties) drop_tie(&handle->ties);
  if (handle->is_kept && state == RELEASED)
    break_ties(TIE_HANDLE, handle->address, 1, FAULT_KEPT_RELEASED, site);
  handle->state = state;
  handle->life.ended = site;
  handle->changed = ++ticks;
}

static void forget(const void *address) {
  Handle *handle = find(address);
  if (handle) end_life(handle, UNKNOWN, 0);
}

/* This may move every entry. */
static Handle *begin_life(const void *address, State state, unsigned type, unsigned site) {
  if (2 * used >= capacity) rebuild_handles();
  Handle *handle = place_of(address);
  Life earlier = handle->state == RELEASED ? handle->life : (Life){0};
  used += !handle->address;
  uncount(handle);
  while (handle->ties) drop_tie(&handle->ties);
  ticks++;
  *handle = (Handle){.address = address, .born = ticks, .changed = ticks, .references = 1,
                     .life = {type, site, 0}, .earlier = earlier, .state = state,
                     .generation = generation};
  if (state == OWNED) {
    handle->counted_in = generation;
    log_file->sites[site].live[kind_of(type)]++;
    log_file->sites[site].live_types[kind_of(type)] = type;
  }
  return handle;
}

/* A part of a borrowed handle lasts as long as that one's own owner. */
static void set_owner(Handle *handle, const void *address) {
  const Handle *owner = find(address);
  handle->owner = NULL;
  if (owner && owner->state == OWNED) {
    handle->owner = address;
    handle->owner_born = owner->born;
    handle->owner_type = owner->life.type;
  } else if (owner && owner->state == BORROWED) {
    handle->owner = owner->owner;
    handle->owner_born = owner->owner_born;
    handle->owner_type = owner->owner_type;
  }
}

static bool has_lost_owner(const Handle *handle, Life *life) {
  const Handle *owner = find(handle->owner);
  if (!owner) return false;
  bool is_same_life = owner->born == handle->owner_born;
  if (is_same_life ? owner->state != RELEASED : owner->state == BORROWED) return false;
  *life = is_same_life ? owner->life : owner->earlier;
  if (life->type != handle->owner_type) *life = (Life){handle->owner_type, 0, 0};
  return true;
}

/* `owner` is NULL where the handle lives for as long as the library pleases. */
SELDOM static void lend(const void *address, unsigned type, unsigned site, const void *owner) {
  Handle *known = find(address);
  Life lost;
  if (known && known->state == OWNED) {
    known->has_two_types |= known->life.type != type;
    return;
  }
  bool was_lent = known && known->state == BORROWED && !has_lost_owner(known, &lost);
  Handle before = was_lent ? *known : (Handle){0};
  Handle *handle = begin_life(address, BORROWED, type, site);
  set_owner(handle, owner);
  if (!was_lent) return;
  handle->has_two_types = before.has_two_types || before.life.type != type;
  /* Two values may share a tensor, and then either keeps its memory info alive. */
  if (before.owner != handle->owner) handle->owner = NULL;
}
