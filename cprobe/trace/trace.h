/* The types that the trace layer's core shares with its generated part. Every file includes this
   one first, because _GNU_SOURCE must come before any header of the C library. */

#pragma once

#define _GNU_SOURCE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define API_CALL __stdcall
#define EXPORTED __declspec(dllexport)
#define HIDDEN
#else
#define API_CALL
#define EXPORTED __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
#endif

/* A C function carries no data, so each hook that must know its target is one of sixteen. */
#define HOOKS 16
#define EACH_HOOK(X) \
  X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)

/* Keeps what few calls need out of the code that every call runs. */
#define SELDOM __attribute__((noinline))
#define CALLER __builtin_return_address(0)
#define MAX_ARGUMENTS 16
#define NONE 0xff

/* Any argument or result. */
typedef uint64_t Word;
#define WORD(pointer) ((Word)(uintptr_t)(pointer))
#define POINTER(word) ((void *)(uintptr_t)(word))

typedef union {
  Word word;
  float as_float;
  double as_double;
} Bits;

/* Use and Effect are explained in ortgate/abi/ownership.py. */
typedef enum {
  USE_READ, USE_RELEASED, USE_TAKEN, USE_TAKEN_IF_CLEARED, USE_FILLED, USE_FILLED_LATER,
  USE_REQUIRED, USE_PATH,
  /* The rest are results. */
  USE_OWNED, USE_DEPENDENT, USE_SHARED, USE_VIEWED, USE_BORROWED, USE_LASTING,
} Use;

typedef struct {
  uint8_t use, parameter, type, depth, length, owner;
} Effect;

/* Verb and Link are explained in ortgate/abi/keeping.py. */
typedef enum {
  VERB_KEEPS, VERB_SHARES, VERB_COPIES, VERB_BINDS, VERB_CLEARS, VERB_BORROWS, VERB_MAPS,
  VERB_FILLS, VERB_DELIVERS,
  /* The rest leave nothing to note after the call. */
  VERB_LENDS, VERB_NAMES, VERB_TOUCHES, VERB_SETS,
} Verb;

typedef struct {
  uint8_t verb, holder, is_result, kept, length, unit;
} Link;

static inline Word mix(Word word) { return word *= 0x9e3779b97f4a7c15u, word ^ word >> 32; }

static inline Word hash_text(const char *text) {
  Word hash = 1;
  while (text && *text) hash = hash * 131 + (uint8_t)*text++;
  return mix(hash) | 1;
}

typedef enum { RETURNS_OTHER, RETURNS_STATUS, RETURNS_TEXT, RETURNS_ERROR_CODE } Returns;

enum {
  FLAG_CALLS_BACK = 1,
  FLAG_UNWATCHED = 2,
  FLAG_UNRECORDED = 4, /* It stands for a slot that is newer than every record. */
  FLAG_ADDS_PROVIDER = 8,
  FLAG_USES_KEPT = 16,
  FLAG_SETS_OPTION = 32,
  FLAG_LENDS_TEXT = 64,
};

typedef struct {
  Word (*forward)(void *real, const Word *arguments);
  /* In this order: those that are checked before the call, those that also change something when
     it succeeds, and its results. */
  const Effect *effects;
  uint8_t checked_count, first_change, effect_count, arity, returns, flags;
  uint8_t table; /* The table that it returns, or NONE. */
  uint16_t since; /* The first API version that has it. */
  const Link *links;
  uint8_t link_count;
} Function;

/* One table of one release. `functions` goes on past `length`, with the slots of later releases. */
typedef struct {
  const uint16_t *functions;
  uint16_t length, function_count;
  bool is_recorded; /* Otherwise an older record stands in, and the table may be longer. */
} Layout;

typedef struct {
  const void *(API_CALL *get_api)(uint32_t version);
  const char *(API_CALL *get_version_string)(void);
} ApiBase;
