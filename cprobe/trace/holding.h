/* malloc gives a released handle's address to the very next one, and a use of the old handle would
   then pass for a use of the new. So right after a release the layer asks malloc for blocks until
   it has that one, and keeps it. Where the library has a heap of its own, this soon gives up. */

#pragma once

#include "trace.h"
#include "wrappers.h"

#include <stdlib.h>

#define MAX_HELD 16384
#define MAX_HELD_BY_SITE 2048
#define MAX_HELD_BYTES 1024
#define MAX_MISSES 8
/* glibc keeps seven freed blocks of a size at hand, and gives those first. */
#define TRIES 8

static void *held[MAX_HELD];
static unsigned held_count;

static struct {
  uint16_t size, misses;
} holding[TYPE_COUNT];

static bool take_back(const void *address, size_t size) {
  void *others[TRIES], *block;
  int count = 0;
  while ((block = malloc(size)) != address && block) {
    others[count++] = block;
    if (count == TRIES) break;
  }
  while (count) free(others[--count]);
  if (block != address) return false;
  /* malloc leaves its own links there, which must not look like a status's code. */
  *(volatile uint32_t *)block = 0;
  unsigned at = __atomic_fetch_add(&held_count, 1, __ATOMIC_RELAXED);
  if (at < MAX_HELD) __atomic_store_n(&held[at], block, __ATOMIC_RELAXED);
  else free(block);
  return true;
}

/* `holding` only guides the search, so threads may race on it. */
SELDOM static void hold(const void *address, unsigned type) {
  if (held_count >= MAX_HELD || holding[type].misses >= MAX_MISSES) return;
  size_t size = holding[type].size;
  if (!size || !take_back(address, size))
    for (size = 8; size <= MAX_HELD_BYTES && !take_back(address, size);) size += 16;
  bool is_held = size <= MAX_HELD_BYTES;
  holding[type].misses = is_held ? 0 : holding[type].misses + 1;
  if (is_held) holding[type].size = size;
}
