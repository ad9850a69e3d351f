/* The texts that the library lends, such as a status's message. The program may neither free one,
   nor read it once its owner is gone. */

#pragma once

#include "trace.h"
#include "call.h"
#include "handles.h"
#include "heap.h"
#include "pages.h"
#include "ties.h"

#include <string.h>

#define MAX_FOLLOWED_TEXTS 16

#ifdef __GLIBC__
/* `free` reads the words before a block, so those must be on the page too. No real block has this
   alignment, so none is mistaken for a text once the page is reused. */
#define TEXT_OFFSET 20

/* A copy must not outlast its original, so there is none unless the layer will see that freed. */
static const char *guarded_text(const Call *call, const char *text, Life life) {
  static bool sees_librarys_heap;
  Dl_info constants;
  sees_librarys_heap |= block_at(POINTER(call->arguments[0])).size > 0;
  if (!sees_librarys_heap || !may_guard(call->site) || dladdr(text, &constants)) return text;
  size_t size = strlen(text) + 1;
  Guard *guard = size > MAX_GUARDED_BYTES ? NULL : open_guard((Guard){
      .size = TEXT_OFFSET + size, .life = life, .lent_at = call->site,
      .fault = FAULT_TEXT_AFTER_RELEASE});
  if (!guard) return text;
  char *copy = memcpy((char *)guard->pages + TEXT_OFFSET, text, size);
  lock();
  add_tie(&guard->tie, (Tie){.address = text, .key = WORD(guard), .kind = TIE_COPIED});
  unlock();
  return copy;
}
#else
static const char *guarded_text(const Call *call, const char *text, Life life) {
  return (void)call, (void)life, text;
}
#endif

/* What the program gets in place of the text. Its owner is the call's first argument. */
static const char *follow_text(const Call *call, const char *text) {
  if (!text) return NULL;
  Life life = {call->running->types[0], call->site, 0};
  text = guarded_text(call, text, life);
  lock();
  Handle *owner = find(POINTER(call->arguments[0]));
  if (owner && owner->state == OWNED)
    tie_once(&owner->ties, (Tie){.address = text, .life = life, .kind = TIE_TEXT});
  unlock();
  return text;
}

/* Forward a call that has a link of VERB_LENDS. */
SELDOM static Word forward_lending(const Call *call, void *real) {
  const Function *function = call->function;
  const Link *link = function->links;
  while (link->verb != VERB_LENDS) link++;
  if (link->kept == function->arity)
    return WORD(follow_text(call, POINTER(function->forward(real, call->arguments))));

  const char **texts = POINTER(call->arguments[link->kept]), *before[MAX_FOLLOWED_TEXTS] = {0};
  bool is_array = link->length != NONE;
  size_t count = !texts ? 0 : is_array ? call->arguments[link->length] : 1;
  if (count > MAX_FOLLOWED_TEXTS) count = MAX_FOLLOWED_TEXTS;
  /* An array may be longer than what the library puts in it. */
  if (is_array && count) memcpy(before, texts, count * sizeof *texts);
  Word status = function->forward(real, call->arguments);
  for (size_t at = 0; at < count && !status; at++)
    if (texts[at] != before[at]) texts[at] = follow_text(call, texts[at]);
  return status;
}
