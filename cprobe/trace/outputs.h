/* The first outputs of each Run in the program are moved to guarded pages, so that a read of their
   data after the release is seen. */

#pragma once

#include "trace.h"
#include "call.h"
#include "pages.h"
#include "wrappers.h"

#ifdef __GLIBC__
#define MAX_RANK 16
#define STRING_ELEMENTS 8

/* Call the library for the layer's own ends, and say whether that succeeded. */
static bool ask(const View *view, unsigned id, const Word *arguments) {
  Word status = functions[id].forward(*view->real[id], arguments);
  if (status) ask(view, FUNCTION_RELEASE_STATUS, &status);
  return !status;
}
#define ASK(name, ...) ask(view, FUNCTION_##name, (Word[]){__VA_ARGS__})

static void delete_tensor(Guard *guard, void *data) {
  const View *view = guard->view;
  (void)data;
  ASK(RELEASE_VALUE, WORD(guard->original));
  close_guard(guard);
}

static const void *info_of_guard(const Guard *guard) { return guard->memory_info; }

/* An equal tensor on guarded pages, or else the value itself. */
static void *guarded(const View *view, void *value, unsigned site) {
  int is_tensor = 0, type = 0;
  int64_t shape[MAX_RANK];
  size_t rank = 0, size = 0;
  void *info, *data, *memory_info, *moved;
  if (!ASK(IS_TENSOR, WORD(value), WORD(&is_tensor)) || !is_tensor) return value;
  if (!ASK(GET_SHAPE, WORD(value), WORD(&info))) return value;
  bool is_plain = ASK(GET_ELEMENT_TYPE, WORD(info), WORD(&type)) && type != STRING_ELEMENTS &&
                  ASK(GET_RANK, WORD(info), WORD(&rank)) && rank <= MAX_RANK &&
                  ASK(GET_DIMENSIONS, WORD(info), WORD(shape), rank);
  ASK(RELEASE_SHAPE, WORD(info));
  if (!is_plain || !ASK(GET_SIZE, WORD(value), WORD(&size)) || !size || size > MAX_GUARDED_BYTES ||
      !ASK(GET_DATA, WORD(value), WORD(&data)) ||
      !ASK(GET_MEMORY_INFO, WORD(value), WORD(&memory_info)))
    return value;
  Guard *guard = open_guard((Guard){
      .version = 1, .free = delete_tensor, .info = info_of_guard, .view = view, .original = value,
      .memory_info = memory_info, .size = size, .life = {0, site, 0},
      .fault = FAULT_DATA_AFTER_RELEASE});
  if (!guard) return value;
  memcpy(guard->pages, data, size);
  if (ASK(ADOPT_DATA, WORD(guard), WORD(guard->pages), size, WORD(shape), rank, type, WORD(&moved)))
    return moved;
  guard->is_open = false;
  return value;
}

/* Run's last two arguments are the number of outputs, and the outputs. */
SELDOM static void guard_outputs(const Call *call, const View *view) {
  if (!view->real[FUNCTION_GET_SIZE] || !view->is_exact || !may_guard(call->site)) return;
  void **outputs = POINTER(call->arguments[call->function->arity - 1]);
  for (size_t at = 0; at < call->arguments[call->function->arity - 2]; at++)
    if (outputs[at] && !call->before[at]) outputs[at] = guarded(view, outputs[at], call->site);
}

/* The call has given a tensor's data through its second argument. */
SELDOM static void note_data(const Call *call) {
  Guard *guard = guard_at(*(void **)POINTER(call->arguments[1]));
  if (guard) guard->lent_at = call->site;
}
#else
static void guard_outputs(const Call *call, const View *view) { (void)call, (void)view; }
static void note_data(const Call *call) { (void)call; }
#endif
