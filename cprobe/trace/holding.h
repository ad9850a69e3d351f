/* malloc gives a released handle's address to the very next one, and a use of the old handle would
   then pass for a use of the new. So right after a release the layer asks malloc for blocks until
   it has that one, and keeps it until newer ones displace it.
   Where the library has a heap of its own, this soon gives up. */

#pragma once

#include "trace.h"
#include "system.h"
#include "wrappers.h"

#include <stdlib.h>

#define MAX_HELD 4096
/* A busy site's blocks go to a short queue, so that its loop stays in the processor's cache. */
#define BUSY_CALLS 2048
#define MAX_HELD_BUSY 32
#define MIN_HELD_BYTES 24
#define MAX_HELD_BYTES 1032
#define MAX_MISSES 8
/* glibc keeps seven freed blocks of a size at hand, and gives those first. */
#define TRIES 8

static void *held[MAX_HELD + MAX_HELD_BUSY];
static unsigned held_count, busy_count;

static struct {
  uint16_t size, misses;
} holding[TYPE_COUNT];

/* A held block has this in its second word. */
static Word seal_of(const void *block) { return mix(WORD(block)); }

/* Put a block in a queue's place, and give back the one that it displaces, if any. Like `free`, this
   overwrites the block's start, so holding it does not make a stale read work. */
static inline void *exchange_held(void **place, void *block) {
  ((volatile Word *)block)[0] = 0; /* It must not look like a status's code. */
  ((volatile Word *)block)[1] = seal_of(block);
  volatile Word *oldest = __atomic_exchange_n(place, block, __ATOMIC_ACQ_REL);
  if (oldest) oldest[1] = 0;
  return (void *)oldest;
}

static bool is_held(const void *address) {
  Word words[2];
  return peek(address, words, sizeof words) == PEEKED && words[1] == seal_of(address);
}

static bool take_back(const void *address, size_t size, bool is_busy) {
  void *others[TRIES], *block;
  int count = 0;
  while ((block = malloc(size)) != address && block) {
    others[count++] = block;
    if (count == TRIES) break;
  }
  while (count) free(others[--count]);
  if (block != address) return false;
  /* Threads may race on the counts, which only displaces a block early. */
  unsigned at = is_busy ? MAX_HELD + busy_count++ % MAX_HELD_BUSY : held_count++ % MAX_HELD;
  free(exchange_held(&held[at], block));
  return true;
}

/* `holding` only guides the search, so threads may race on it. */
SELDOM static void hold(const void *address, unsigned type, bool is_busy) {
  if (holding[type].misses >= MAX_MISSES) return;
  size_t size = holding[type].size;
  if (!size || !take_back(address, size, is_busy))
    for (size = MIN_HELD_BYTES; size <= MAX_HELD_BYTES && !take_back(address, size, is_busy);)
      size += 16;
  bool is_taken = size <= MAX_HELD_BYTES;
  holding[type].misses = is_taken ? 0 : holding[type].misses + 1;
  if (is_taken) holding[type].size = size;
}
