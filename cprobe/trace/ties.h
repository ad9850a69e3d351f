/* What the library keeps a pointer to on behalf of a handle: other handles, and the program's
   memory. A tie is found from its holder and from its address. All of it needs the lock. */

#pragma once

#include "trace.h"
#include "log.h"
#include "process.h"

typedef enum {
  TIE_HANDLE,
  TIE_BUFFER,
  TIE_TEXT,   /* The other way round: the holder has lent this text to the program. */
  TIE_PLACE,  /* Where a later call puts memory from the allocator in `key`. */
  TIE_COPIED, /* A lent text, of which the guard in `key` has a copy. */
} TieKind;

typedef struct Tie {
  struct Tie *next, *next_nearby, **link_nearby;
  const void *address;
  Word key; /* For a bound value, its name. */
  Word thread, frame_end, frame_return; /* For a buffer on a stack. */
  size_t size;
  Life life; /* `made` is the call that tied it. */
  uint8_t kind, loss; /* `loss` is a FaultKind, once what it points to is gone. */
  uint8_t group;      /* The holder's inputs or its outputs, which are cleared together. */
  bool is_passed_on;
} Tie;

#define GRANULE 256
#define BUCKETS 16384

static Tie *nearby[BUCKETS], *spare_ties;
static size_t tie_count;

static inline Tie **bucket_of(Word address) { return &nearby[address / GRANULE % BUCKETS]; }

static void add_tie(Tie **list, Tie model) {
  Tie *tie = spare_ties ? spare_ties : allocate(1, sizeof *tie);
  Tie **bucket = bucket_of(WORD(model.address));
  spare_ties = tie->next;
  *tie = model;
  tie->next = *list;
  tie->link_nearby = bucket;
  if ((tie->next_nearby = *bucket)) tie->next_nearby->link_nearby = &tie->next_nearby;
  *list = *bucket = tie;
  tie_count++;
}

static void tie_once(Tie **list, Tie model) {
  for (const Tie *tie = *list; tie; tie = tie->next)
    if (tie->address == model.address && tie->kind == model.kind && !tie->loss) return;
  if (model.address) add_tie(list, model);
}

static void drop_tie(Tie **link) {
  Tie *tie = *link;
  *link = tie->next;
  if ((*tie->link_nearby = tie->next_nearby)) tie->next_nearby->link_nearby = tie->link_nearby;
  tie->next = spare_ties;
  spare_ties = tie;
  tie_count--;
}

static inline size_t granules_in(Word start, size_t size) {
  size_t count = (start % GRANULE + size + GRANULE - 1) / GRANULE;
  return count < BUCKETS ? count : BUCKETS;
}

/* This alone needs no lock: it spares most calls of `free` from taking it. */
static inline bool may_be_tied(const void *start, size_t size) {
  for (size_t left = tie_count ? granules_in(WORD(start), size) : 0; left--;)
    if (__atomic_load_n(bucket_of(WORD(start) + left * GRANULE), __ATOMIC_RELAXED)) return true;
  return false;
}

static Tie *intact_tie(TieKind kind, const void *start, size_t size) {
  for (size_t left = granules_in(WORD(start), size); left--;)
    for (Tie *tie = *bucket_of(WORD(start) + left * GRANULE); tie; tie = tie->next_nearby)
      if (tie->kind == kind && !tie->loss && WORD(tie->address) - WORD(start) < size) return tie;
  return NULL;
}

static void break_ties(TieKind kind, const void *start, size_t size, FaultKind loss,
                       unsigned site) {
  for (size_t left = granules_in(WORD(start), size); left--;)
    for (Tie *tie = *bucket_of(WORD(start) + left * GRANULE); tie; tie = tie->next_nearby)
      if (tie->kind == kind && !tie->loss && WORD(tie->address) - WORD(start) < size)
        tie->loss = loss, tie->life.ended = site;
}
