/* The program's heap. With glibc, loader.h sends malloc and free through here, so the layer sees
   when borrowed memory is freed, and knows the sizes of recent blocks. */

#pragma once

#include "trace.h"
#include "allocators.h"
#include "handles.h"
#include "holding.h"
#include "log.h"
#include "pages.h"
#include "process.h"
#include "stacks.h"
#include "ties.h"

typedef struct {
  void *(*malloc)(size_t), *(*calloc)(size_t, size_t), *(*realloc)(void *, size_t);
  void (*free)(void *);
  size_t (*malloc_usable_size)(void *);
} Heap;

static Heap real_heap;
static bool is_heap_seen; /* False where the process has another malloc, such as jemalloc. */

/* One word holds a block's address and size, so threads need no lock. Newer blocks displace it. */
#define RECENT_BLOCKS 16384
#define SIZE_SHIFT 48
#define MAX_NOTED_SIZE 0x3fff
#define IS_FREED ((Word)1 << 63)
#define IS_POOLED ((Word)1 << 62)
#define QUARANTINED_BLOCKS 1024
#define MAX_QUARANTINED_BYTES 136

typedef Word Note __attribute__((aligned(8)));
static Note recent_blocks[RECENT_BLOCKS];

typedef struct {
  size_t size; /* 0 if the block is not known, or is too large. */
  bool was_freed; /* It may be in use again: aligned blocks are not seen being made. */
  bool is_pooled; /* NumPy has let go of it, and keeps it for its next array. */
} Block;

static inline Note *note_of(const void *block) { return &recent_blocks[WORD(block) / 16 % RECENT_BLOCKS]; }

static inline void *note_block(void *block, size_t size, Word state) {
  Word noted_size = size <= MAX_NOTED_SIZE ? size : 0;
  Word note = WORD(block) >> SIZE_SHIFT ? 0 : WORD(block) | noted_size << SIZE_SHIFT | state;
  if (block) __atomic_store_n(note_of(block), note, __ATOMIC_RELAXED);
  return block;
}

static inline Block block_at(const void *address) {
  Word note = __atomic_load_n(note_of(address), __ATOMIC_RELAXED);
  if (note << (64 - SIZE_SHIFT) >> (64 - SIZE_SHIFT) != WORD(address)) return (Block){0};
  return (Block){note >> SIZE_SHIFT & MAX_NOTED_SIZE, note & IS_FREED, note & IS_POOLED};
}

/* The layer frees memory too, also while it holds the lock. */
static inline bool is_layers_own(void) {
  return this_thread.is_in_free || __atomic_load_n(&lock_holder, __ATOMIC_RELAXED) == thread_id();
}

SELDOM static unsigned site_of_free(const void *caller) {
  Stack stack;
  Word top = 0;
  int error = last_error();
  this_thread.is_in_free = true;
  capture_stack(&stack, caller, &top);
  unsigned site = site_outside_calls(&stack);
  this_thread.is_in_free = false;
  set_last_error(error);
  return site;
}

/* Whether the block is not the program's to free. A lent text is then left alone. */
SELDOM static bool refuses_free(void *block, const void *caller) {
  Fault fault = {0};
  lock();
  Handle *handle = find(block);
  Tie *text = intact_tie(TIE_TEXT, block, 1);
  if (this_thread.depth) {
    if (text) break_ties(TIE_TEXT, block, 1, FAULT_RELEASED, 0);
  } else if (text) {
    fault = (Fault){.kind = FAULT_LENT_TEXT_FREED, .handle = text->life};
  } else if (handle && handle->state == OWNED && handle->life.type == TYPE_MEMORY) {
    fault = (Fault){.kind = FAULT_MEMORY_FREED, .handle = handle->life};
  }
  unlock();
  if (!fault.kind) return false;
  fault.site = site_of_free(caller);
  lock_log();
  if (fault.kind == FAULT_MEMORY_FREED) forget(block);
  add_fault(&fault);
  unlock();
  abort_if_asked();
  return true;
}

SELDOM static void note_loss(void *block, size_t size, FaultKind loss, const void *caller) {
  lock();
  close_copies_of(block, size);
  bool is_borrowed = intact_tie(TIE_BUFFER, block, size);
  unlock();
  if (!is_borrowed) return;
  unsigned site = site_of_free(caller);
  lock();
  break_ties(TIE_BUFFER, block, size, loss, site);
  unlock();
}

EXPORTED void ortgate_callback_freed(void *code, const void *caller) {
  if (!is_layers_own()) note_loss(code, 1, FAULT_CALLBACK_FREED, caller);
}

EXPORTED void ortgate_note_array(void *data, size_t size, const void *caller) {
  Block block = block_at(data);
  if (size) return (void)note_block(data, size, 0);
  /* A block that `realloc` has moved is the heap's again, and not the pool's. */
  if (!data || block.was_freed || is_layers_own()) return;
  size = block.size ? block.size : 1;
  if (may_be_tied(data, size)) note_loss(data, size, FAULT_BUFFER_FREED, caller);
  if (is_heap_seen) note_block(data, size, IS_POOLED);
}

/* The next malloc would reuse a freed name's block, and the name would pass for a live one. So the
   program's small blocks wait in a queue. This gives the block to free now. */
static void *quarantine(void *block, size_t size) {
  static void *waiting[QUARANTINED_BLOCKS];
  if (size < MIN_HELD_BYTES || size > MAX_QUARANTINED_BYTES) return block;
  if (((Word *)block)[1] == seal_of(block)) {
    /* A second free is left for glibc to refuse. */
    real_heap.free(block);
    return block;
  }
  return exchange_held(&waiting[this_thread.frees++ % QUARANTINED_BLOCKS], block);
}

/* A string may lie a few words into its block, as in a std::string or a script's own. */
static bool is_inside_quarantined(const char *address) {
  const char *start = address - WORD(address) % 16;
  for (; address - start < MAX_QUARANTINED_BYTES; start -= 16) {
    Block block = block_at(start);
    if (block.size) return block.was_freed && address < start + block.size && is_held(start);
  }
  return false;
}

static void watched_free(void *block) {
  if (!block) return;
  bool is_watched = !is_layers_own();
  bool may_be_librarys = may_be_tied(block, 1) || (!this_thread.depth && *memory_mark(block));
  if (is_watched && may_be_librarys && refuses_free(block, CALLER)) return;
  /* glibc has a better message for a pointer that cannot be a block's. */
  size_t size = WORD(block) % sizeof(Word) ? 0 : real_heap.malloc_usable_size(block);
  if (is_watched && may_be_tied(block, size)) note_loss(block, size, FAULT_BUFFER_FREED, CALLER);
  note_block(block, size, IS_FREED);
  real_heap.free(is_watched && !this_thread.depth ? quarantine(block, size) : block);
}

static void *watched_realloc(void *block, size_t size) {
  size_t old_size = block ? real_heap.malloc_usable_size(block) : 0;
  bool is_tied = block && !is_layers_own() && may_be_tied(block, old_size);
  note_block(block, old_size, IS_FREED);
  /* With the lock, no other thread can lend the old address before its ties are broken. */
  if (is_tied) lock();
  void *moved = real_heap.realloc(block, size);
  if (is_tied && moved != block && (moved || !size))
    break_ties(TIE_BUFFER, block, old_size, FAULT_BUFFER_FREED, 0);
  if (is_tied) unlock();
  return note_block(moved, size, 0);
}

static void *watched_malloc(size_t size) { return note_block(real_heap.malloc(size), size, 0); }

static void *watched_calloc(size_t count, size_t size) {
  return note_block(real_heap.calloc(count, size), count * size, 0);
}

/* `free` comes first, so that no block is noted whose end would go unseen. */
EXPORTED void ortgate_watch_heap(Heap *heap) {
  static bool is_watching;
  if (!heap->free || __atomic_exchange_n(&is_watching, true, __ATOMIC_SEQ_CST)) return;
  real_heap = *heap;
  __atomic_store_n(&heap->free, watched_free, __ATOMIC_SEQ_CST);
  __atomic_store_n(&heap->realloc, watched_realloc, __ATOMIC_SEQ_CST);
  __atomic_store_n(&heap->malloc, watched_malloc, __ATOMIC_SEQ_CST);
  __atomic_store_n(&heap->calloc, watched_calloc, __ATOMIC_SEQ_CST);
  void *volatile trial = malloc(1);
  is_heap_seen = block_at(trial).size;
  free(trial);
}
