/* The log: one mapped file for each process, so that it outlasts a crash or a kill. It has a fixed
   size, and holds tallies. ortgate/runtime/tracing/log.py reads it, and has the same structs. */

#pragma once

#include "trace.h"

#define MAX_LIBRARIES 32
#define MAX_RUNNING 256
#define MAX_RECENT 8
#define MAX_FAULTS 1024
#define MAX_SITES 8192

typedef struct {
  uint64_t offset;
  char module[512], symbol[128];
} Location;

typedef struct {
  Location location;
  char version[64];
} Library;

/* One call makes at most a status, allocator memory, and handles of one other type. */
enum { KIND_STATUS, KIND_MEMORY, KIND_OTHER, KINDS };

/* One function, as called from one place through one table. Site 0 stands for none. */
typedef struct {
  uint64_t caller, view, calls;
  uint64_t live[KINDS]; /* What it made, and what is still to be released. */
  uint16_t function, library, release, version;
  uint8_t live_types[KINDS], padding[5];
  Location location;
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
} FaultKind;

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

typedef struct {
  uint64_t size, process;
  uint64_t has_exited, has_aborted, signal;
  uint64_t last_thread; /* The one that exited, or got the signal. */
  uint64_t calls, callback_calls, unlisted_faults, unwatched_tables, refused_version;
  uint64_t library_count, running_count, fault_count, site_count;
  char load_error[1024];
  uint16_t recent[MAX_RECENT]; /* The site of call n is at n % MAX_RECENT. */
  Library libraries[MAX_LIBRARIES];
  Running running[MAX_RUNNING];
  Fault faults[MAX_FAULTS];
  Site sites[MAX_SITES];
} Log;
