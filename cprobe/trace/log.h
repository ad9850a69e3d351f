/* The log: one mapped file for each process, so that it outlasts a crash or a kill. It has a fixed
   size, and holds tallies. ortgate/runtime/tracing/log.py reads it, and has the same structs. */

#pragma once

#include "trace.h"

#define MAX_LIBRARIES 32
#define MAX_RUNNING 256
#define MAX_RECENT 8
#define MAX_FAULTS 1024
#define MAX_KEYS 1024
#define MAX_SITES 32768
#define MAX_LOCATIONS 16384
#define MAX_FRAMES 16

typedef enum { FRAME_NATIVE, FRAME_GO, FRAME_SCRIPT } FrameKind;

/* A call's stack, before it is logged. A script's frame has a path, and its line as the address. */
typedef struct {
  Word key, address;
  const char *path;
  FrameKind kind;
} Frame;

typedef struct {
  Word hash;
  unsigned count;
  Frame frames[MAX_FRAMES];
} Stack;

typedef struct {
  uint64_t offset, kind;
  char module[512], symbol[128];
} Location;

typedef struct {
  Location location;
  char version[64];
} Library;

/* One call makes at most a status, allocator memory, and handles of one other type. */
enum { KIND_STATUS, KIND_MEMORY, KIND_OTHER, KINDS };

/* One function, as called from one stack through one table. Site 0 stands for none. */
typedef struct {
  uint64_t stack, view, calls;
  uint64_t live[KINDS]; /* What it made, and what is still to be released. */
  uint16_t function, library, release, version;
  uint8_t live_types[KINDS], padding[5];
  uint16_t frames[MAX_FRAMES]; /* Numbers of locations, from the innermost. 0 stands for none. */
} Site;

/* A call that has not returned. Its `started` is 0 once it has. */
typedef struct {
  _Alignas(8) uint64_t started;
  uint64_t thread, site;
  Word arguments[MAX_ARGUMENTS];
  uint8_t types[MAX_ARGUMENTS]; /* Of those arguments that are known handles. */
} Running;

typedef enum {
  FAULT_OTHER_TYPE = 1,
  FAULT_RELEASED,
  FAULT_OWNER_RELEASED,
  FAULT_NOT_OWNED,
  FAULT_NULL_RESULT,
  FAULT_NARROW_PATH,
  FAULT_NEWER_SLOT,
  FAULT_PAST_END,
  FAULT_IN_USE,
  FAULT_WILD_OUTPUT,
  FAULT_KEPT_RELEASED,
  FAULT_ARGUMENT_FREED,
  FAULT_SHORT_BUFFER,
  FAULT_UNTERMINATED,
  FAULT_BUFFER_FREED,
  FAULT_BUFFER_COLLECTED,
  FAULT_BUFFER_ON_DEAD_STACK,
  FAULT_FREED_WHILE_PENDING,
  FAULT_CALLBACK_FREED,
  FAULT_LENT_TEXT_FREED,
  FAULT_MEMORY_FREED,
  FAULT_DATA_AFTER_RELEASE,
  FAULT_TEXT_AFTER_RELEASE,
  FAULT_AFTER_FORK,
  FAULT_SECOND_ENV,
  FAULT_NO_ENV,
  FAULT_UNLOADED,
} FaultKind;

/* From the first on, the call still reaches the library. From the second, --abort lets it pass. */
#define FIRST_FORWARDED FAULT_UNTERMINATED
#define FIRST_WARNING FAULT_AFTER_FORK

/* A handle's type, and the sites that began and ended its life. */
typedef struct {
  uint16_t type, made, ended;
} Life;

typedef struct {
  uint16_t kind, site, effect; /* These and the next two tell one fault from another. */
  Life handle;
  Life other; /* Its owner; for FAULT_OTHER_TYPE, what lay at the same address before. */
  uint8_t types[MAX_ARGUMENTS];
  uint16_t padding[3];
  uint64_t count;
} Fault;

/* An option's key, and the first site that gave it to its function. */
typedef struct {
  uint64_t site, count;
  char text[112];
} Key;

typedef struct {
  uint64_t size, process;
  uint64_t has_exited, has_aborted, signal;
  uint64_t last_thread; /* The one that exited, or got the signal. */
  uint64_t calls, callback_calls, unlisted_faults, unwatched_tables, refused_version;
  uint64_t library_count, running_count, fault_count, site_count, location_count;
  uint64_t failed_site, failed_at; /* The last call that returned a status, and its number. */
  uint64_t key_count, unlisted_keys, unwatched_buffers;
  char failure[512];
  char load_error[1024];
  uint16_t recent[MAX_RECENT]; /* The site of call n is at n % MAX_RECENT. */
  Library libraries[MAX_LIBRARIES];
  Running running[MAX_RUNNING];
  Fault faults[MAX_FAULTS];
  Key keys[MAX_KEYS];
  Site sites[MAX_SITES];
  Location locations[MAX_LOCATIONS];
} Log;
