/* The state of one traced process: its lock, its log, and how it forks and ends. */

#pragma once

#include "trace.h"
#include "log.h"
#include "system.h"
#include "wrappers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifndef _WIN32
#include <pthread.h>
#include <signal.h>
#endif

static char folder[MAX_PATH_BYTES];
static bool aborts_on_fault;

static Log *log_file;
/* A forked child opens a log of its own at its first call, and starts from its parent's sites. */
static const Log *parent_log;
static uint64_t inherited_sites, inherited_libraries, inherited_locations;
/* Its file is made at the fork, since a worker may give up the right to make one. */
static Log *reserved_log;
static uint16_t generation = 1;
static unsigned pending_runs;

static THREAD_LOCAL struct {
  uint16_t depth; /* The calls that it is inside. */
  bool is_programs; /* It has made a call that cannot have been in a callback. */
  bool is_traced_back; /* Its stack has been asked whose it is. */
  uint16_t site; /* That of its latest call. */
  uint16_t frees;
  bool is_in_free;
} this_thread;

static inline Word thread_id(void) { return WORD(&this_thread); }

static uintptr_t lock_holder;

/* A thread finds that it holds the lock already when a wild argument made it crash in the layer,
   and the program's handler went on. */
static inline void lock(void) {
  uintptr_t self = (uintptr_t)thread_id(), holder = 0;
  while (!__atomic_compare_exchange_n(&lock_holder, &holder, self, false, __ATOMIC_ACQUIRE,
                                      __ATOMIC_RELAXED) && holder != self) {
    holder = 0;
    yield_thread();
  }
}

static inline void unlock(void) { __atomic_store_n(&lock_holder, 0, __ATOMIC_RELEASE); }

/* The layer cannot go on without memory, and must not pass the program in silence. */
static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory) abort();
  return memory;
}

typedef struct {
  char text[MAX_PATH_BYTES + 64];
} Path;

static Path in_folder(const char *name) {
  Path path;
  snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
  return path;
}

/* The number makes it new: a process keeps its id across exec, and ids are reused. */
static Path new_path(const char *suffix) {
  static unsigned number;
  Path path;
  do {
    unsigned next = __atomic_add_fetch(&number, 1, __ATOMIC_RELAXED);
    snprintf(path.text, sizeof path.text, "%s/%u-%u.%s", folder, process_id(), next, suffix);
  } while (exists(path.text));
  return path;
}

SELDOM static void open_log(void) {
  Log *log = reserved_log ? reserved_log : map_new_file(new_path("log").text, sizeof(Log));
  reserved_log = NULL;
  if (!log) {
    /* Removing a file takes no space and no descriptor, either of which may be what is lacking.
       The whole folder is gone when a process outlives the command. */
    remove_file(in_folder("all-logged").text);
    log = allocate(1, sizeof(Log));
  }
  log->process = process_id();
  log->site_count = log->location_count = 1;
  if (parent_log) {
    log->library_count = inherited_libraries;
    log->site_count = inherited_sites;
    log->location_count = inherited_locations;
    memcpy(log->locations, parent_log->locations, inherited_locations * sizeof(Location));
    memcpy(log->libraries, parent_log->libraries, inherited_libraries * sizeof(Library));
    memcpy(log->sites, parent_log->sites, inherited_sites * sizeof(Site));
    for (Site *site = log->sites; site < log->sites + inherited_sites; site++) {
      site->calls = 0;
      memset(site->live, 0, sizeof site->live);
    }
  }
  log->size = sizeof(Log);
  log_file = log;
}

static inline void lock_log(void) {
  lock();
  if (!log_file) open_log();
}

static void abort_if_asked(void) {
  if (!aborts_on_fault) return;
  log_file->has_aborted = true;
  abort();
}

__attribute__((destructor)) static void note_exit(void) {
  if (!log_file) return;
  log_file->has_exited = true;
  log_file->last_thread = thread_id();
}

#ifdef _WIN32
static void watch_process(void) {}
#else
static void before_fork(void) {
  lock();
  if (!log_file) return;
  inherited_sites = log_file->site_count;
  inherited_locations = log_file->location_count;
  inherited_libraries = log_file->library_count;
}

static void in_forked_child(void) {
  if (log_file) parent_log = log_file;
  log_file = NULL;
  int error = last_error();
  reserved_log = map_new_file(new_path("log").text, sizeof(Log));
  set_last_error(error);
  generation++;
  pending_runs = 0;
  unlock();
}

static void note_signal(int number) {
  if (log_file && !log_file->signal) {
    log_file->signal = number;
    log_file->last_thread = thread_id();
  }
  signal(number, SIG_DFL);
  raise(number);
}

/* Only a signal that would end the process anyway is noted: the JVM and Go handle SIGSEGV. */
static void watch_process(void) {
  static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  struct sigaction noting = {.sa_handler = note_signal, .sa_flags = SA_ONSTACK}, current;
  for (size_t at = 0; at < sizeof fatal / sizeof *fatal; at++)
    if (sigaction(fatal[at], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
      sigaction(fatal[at], &noting, NULL);
  pthread_atfork(before_fork, unlock, in_forked_child);
}
#endif

/* Sites are found by the hash of their stack. Where stacks have no end, as in code that is made at
   run time, the last sites each stand for all further calls of one function. */
static uint16_t site_index[2 * MAX_SITES];

static unsigned find_site(const View *view, unsigned function, Word stack, bool *is_new);

SELDOM static unsigned add_site(const View *view, unsigned function, Word stack, bool *is_new,
                                unsigned at) {
  if (stack && log_file->site_count >= MAX_SITES - FUNCTION_COUNT)
    return find_site(view, function, 0, is_new);
  log_file->sites[log_file->site_count] = (Site){
      .stack = stack, .view = WORD(view), .function = function,
      .library = view->library, .release = view->release, .version = view->version};
  *is_new = stack != 0;
  return site_index[at] = log_file->site_count++;
}

static unsigned find_site(const View *view, unsigned function, Word stack, bool *is_new) {
  unsigned at = (unsigned)mix(stack) + function * 31;
  for (; site_index[at %= 2 * MAX_SITES]; at++) {
    const Site *site = &log_file->sites[site_index[at]];
    if (site->stack == stack && site->function == function && (site->view == WORD(view) || !stack))
      return site_index[at];
  }
  return add_site(view, function, stack, is_new, at);
}

static void add_fault(const Fault *fault) {
  uint64_t at = 0;
  while (at < log_file->fault_count && memcmp(&log_file->faults[at], fault, offsetof(Fault, types)))
    at++;
  if (at == MAX_FAULTS) {
    log_file->unlisted_faults++;
    return;
  }
  if (at == log_file->fault_count) {
    log_file->faults[at] = *fault;
    log_file->fault_count++;
  }
  log_file->faults[at].count++;
}

static void add_key(unsigned site, const char *text) {
  Key *key = log_file->keys, *end = key + log_file->key_count;
  unsigned function = log_file->sites[site].function;
  while (key < end && (log_file->sites[key->site].function != function ||
                       strncmp(key->text, text, sizeof key->text - 1)))
    key++;
  if (key == log_file->keys + MAX_KEYS) {
    log_file->unlisted_keys++;
    return;
  }
  if (key == end) {
    key->site = site;
    strncpy(key->text, text, sizeof key->text - 1);
    log_file->key_count++;
  }
  key->count++;
}
