/* The pointers that a call is given beside its handles: names, and what the library goes on
   pointing to. `Verb` in ortgate/abi/keeping.py says what each link means. */

#pragma once

#include "trace.h"
#include "allocators.h"
#include "call.h"
#include "handles.h"
#include "heap.h"
#include "holding.h"
#include "stacks.h"
#include "ties.h"

#include <string.h>

/* With a provider, a pointer may be a device's, and binding a value may copy it. */
static bool has_providers;

#define GO_CLOBBER 0xdeadbeef /* What GODEBUG=clobberfree=1 leaves in collected memory. */
#define CLOBBER_WORDS 16

/* A block is free for certain if the layer holds it, can get it from malloc, or finds it unmapped. */
static bool is_freed(const void *address, bool is_name) {
  const Handle *handle = find(address);
  Block block = block_at(address);
  if (handle && handle->state == RELEASED && is_held(address)) return true;
  if (block.is_pooled) return true;
  if (!block.was_freed) return is_name && !block.size && is_inside_quarantined(address);
  if (!block.size) return peek(address, &(char){0}, 1) == UNMAPPED;
  if (is_held(address)) return true;
  return block.size <= MAX_HELD_BYTES && take_back(address, block.size, false);
}

static void check_memory(Call *call, const Link *link, const char *address, size_t size) {
  if (!address) return;
  Life none = {0};
  Block block = block_at(address);
  bool is_sized = block.size && !block.was_freed;
  if (is_freed(address, link->verb == VERB_NAMES)) {
    const Handle *handle = find(address);
    bool is_allocators = handle && handle->state == RELEASED && handle->life.type == TYPE_MEMORY;
    record_at(call, FAULT_ARGUMENT_FREED, link->kept, is_allocators ? handle->life : none, none);
  } else if (is_sized && link->verb == VERB_NAMES && !memchr(address, 0, block.size)) {
    record_at(call, FAULT_UNTERMINATED, link->kept, none, none);
  } else if (is_sized && size > block.size) {
    record_at(call, FAULT_SHORT_BUFFER, link->kept, none, none);
  }
}

SELDOM static void check_pointers(Call *call) {
  const Link *link = call->function->links, *end = link + call->function->link_count;
  for (; link < end && !call->is_refused; link++) {
    const char *argument = POINTER(call->arguments[link->kept]);
    size_t length = link->length == NONE ? 0 : call->arguments[link->length];
    if (link->verb == VERB_NAMES && link->length == NONE) {
      check_memory(call, link, argument, 0);
    } else if (link->verb == VERB_NAMES) {
      for (size_t at = 0; argument && at < length && !call->is_refused; at++)
        check_memory(call, link, ((const char *const *)argument)[at], 0);
    } else if (link->verb == VERB_TOUCHES && length) {
      check_memory(call, link, argument, length * (link->unit ? link->unit : sizeof(void *)));
    } else if (link->verb == VERB_SETS && argument) {
      add_key(call->site, argument);
    }
  }
}

static bool is_clobbered(const Tie *tie) {
  uint32_t words[CLOBBER_WORDS];
  size_t count = tie->size / 4 < CLOBBER_WORDS ? tie->size / 4 : CLOBBER_WORDS;
  if (!count || peek(tie->address, words, 4 * count) != PEEKED) return false;
  while (count && words[count - 1] == GO_CLOBBER) count--;
  return !count;
}

static bool has_returned(const Tie *tie) {
  Activation now = activation_at(tie->address);
  return now.end && (now.end != tie->frame_end || now.returns_to != tie->frame_return);
}

SELDOM static void check_ties(Call *call, const Effect *effect, Handle *holder) {
  for (Tie *tie = holder->ties; tie; tie = tie->next) {
    /* What is bound may yet be replaced. */
    if (tie->key && call->function != &functions[FUNCTION_RUN_WITH_BINDING]) continue;
    if (tie->kind == TIE_BUFFER && !tie->loss) {
      if (tie->thread == thread_id() && has_returned(tie)) tie->loss = FAULT_BUFFER_ON_DEAD_STACK;
      if (is_go_program() && is_clobbered(tie)) tie->loss = FAULT_BUFFER_COLLECTED;
    }
    if (tie->loss && tie->kind <= TIE_BUFFER)
      record_at(call, tie->loss, effect->parameter, holder->life, tie->life);
  }
}

/* A buffer may also be freed or collected while the call reads it. This needs the lock. */
SELDOM static void check_ties_again(Call *call) {
  for (unsigned at = 0; at < call->function->checked_count; at++) {
    const Effect *effect = &call->function->effects[at];
    if (effect->use != USE_READ) continue;
    void *single, *const *entries = entries_of(call, effect, &single);
    for (size_t left = entries ? length_of(call, effect) : 0; left--;) {
      Handle *holder = find(entries[left]);
      if (holder && holder->ties) check_ties(call, effect, holder);
    }
  }
}

static void borrow(const Call *call, Handle *holder, const void *address, size_t size,
                   unsigned group) {
  Tie tie = {.address = address, .size = size, .life = {0, call->site, 0}, .kind = TIE_BUFFER,
             .group = group, .is_passed_on = true};
  if (!address || !size || (is_go_program() && is_clobbered(&tie))) return;
  if (WORD(address) > WORD(call->arguments)) {
    Activation frame = activation_at(address);
    if (frame.end) tie.thread = thread_id();
    tie.frame_end = frame.end, tie.frame_return = frame.returns_to;
  }
  add_tie(&holder->ties, tie);
  log_file->unwatched_buffers += !is_heap_seen;
}

static void share(Handle *holder, const Handle *giver, const Link *link, Word key) {
  for (const Tie *tie = giver && giver != holder ? giver->ties : NULL; tie; tie = tie->next) {
    if (!tie->is_passed_on) continue;
    Tie copy = *tie;
    copy.key = key;
    copy.group = link->unit;
    copy.is_passed_on = link->verb == VERB_SHARES;
    add_tie(&holder->ties, copy);
  }
}

/* A key of 0 stands for the whole group. */
static void unbind(Handle *holder, unsigned group, Word key) {
  for (Tie **link = &holder->ties; *link;)
    if ((*link)->group == group && (!key || (*link)->key == key)) drop_tie(link);
    else link = &(*link)->next;
}

/* The library reads a model in place only if it is in ORT's own format, and two options say so. */
static bool reads_in_place(const Handle *session, const char *model, size_t size) {
  bool is_asked = (session->traits & TRAITS_IN_PLACE) == TRAITS_IN_PLACE;
  return is_asked && size > 8 && !memcmp(model + 4, "ORTM", 4);
}

static void deliver(const Call *call, const Handle *holder) {
  for (const Tie *tie = holder->ties; tie; tie = tie->next) {
    void *memory = tie->kind == TIE_PLACE ? *(void *const *)tie->address : NULL;
    if (!memory || !is_hooked(POINTER(tie->key))) continue;
    begin_life(memory, OWNED, TYPE_MEMORY, call->site);
    *memory_mark(memory) = true;
  }
}

static void note_link(const Call *call, const Link *link) {
  if (link->verb >= VERB_LENDS) return;
  void *argument = POINTER(call->arguments[link->holder]);
  void *kept = POINTER(call->arguments[link->kept]);
  Handle *holder = find(link->is_result && argument ? *(void **)argument : argument);
  if (!holder || holder->state != OWNED) return;
  Word extra = link->length == NONE ? 0 : call->arguments[link->length];
  Handle *given = link->verb == VERB_BORROWS ? NULL : find(kept);
  Tie tie = {.address = kept, .life = {given ? given->life.type : 0, call->site, 0},
             .group = link->unit};
  switch (link->verb) {
  case VERB_KEEPS:
    if (!given || given->state != OWNED) return;
    given->is_kept = tie.is_passed_on = true;
    return tie_once(&holder->ties, tie);
  case VERB_SHARES:
    if (given && link->is_result) holder->traits = given->traits;
    return share(holder, given, link, 0);
  case VERB_COPIES:
    for (size_t at = 0; at < extra; at++) share(holder, find(((void **)kept)[at]), link, 0);
    return;
  case VERB_BINDS:
    unbind(holder, link->unit, hash_text(POINTER(extra)));
    return share(holder, has_providers ? NULL : given, link, hash_text(POINTER(extra)));
  case VERB_CLEARS: return unbind(holder, link->unit, 0);
  case VERB_MAPS:
    if (reads_in_place(holder, kept, extra)) borrow(call, holder, kept, extra, 0);
    return;
  case VERB_BORROWS:
    /* A second env is the first one again, and its logger is dropped. */
    if (link->is_result && holder->references > 1) return;
    return borrow(call, holder, kept, link->length == NONE ? 1 : extra, link->unit);
  case VERB_FILLS:
    unbind(holder, link->unit, 0);
    tie.kind = TIE_PLACE, tie.key = extra;
    return tie_once(&holder->ties, tie);
  case VERB_DELIVERS: return deliver(call, holder);
  }
}
