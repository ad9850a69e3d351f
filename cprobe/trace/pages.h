/* A read of memory makes no call. So some of what the library lends is copied to pages of its own,
   which are closed when the library lets go of the original. The next read then faults. */

#pragma once

#include "trace.h"
#include "log.h"
#include "process.h"
#include "stacks.h"
#include "ties.h"
#include "wrappers.h"

#ifdef __GLIBC__
#include <signal.h>

#define MAX_GUARDS 128
#define MAX_GUARDED_BYTES (1 << 20)
#define GUARDED_CALLS 4 /* Of each site. */
#define STACK_TO_NAME_A_LINE 10240

typedef struct Guard {
  /* It starts as an OrtAllocator, which the library takes as a tensor's deleter. */
  uint32_t version;
  void *alloc;
  void (*free)(struct Guard *, void *data);
  const void *(*info)(const struct Guard *);
  void *later_members[8];

  const View *view;
  void *original, *memory_info, *pages;
  Tie *tie; /* To the original of a text. */
  size_t size;
  Life life;
  uint16_t lent_at;
  uint8_t fault; /* The FaultKind of a read after it is closed. */
  bool is_open;
} Guard;

static Guard guards[MAX_GUARDS];
static struct sigaction next_handler;

static Guard *guard_at(const void *address) {
  for (Guard *guard = guards; guard < guards + MAX_GUARDS; guard++)
    if (guard->pages && WORD(address) - WORD(guard->pages) < guard->size) return guard;
  return NULL;
}

SELDOM static unsigned site_of_fault(const void *context) {
  Stack stack;
  capture_faulting_stack(&stack, context);
  return site_outside_calls(&stack);
}

/* 0 if the program's stack for signal handlers is too small to find out. */
static unsigned site_of_read(const void *context) {
  stack_t own;
  if (sigaltstack(NULL, &own)) return 0;
  if (own.ss_flags & SS_ONSTACK && WORD(&own) - WORD(own.ss_sp) < STACK_TO_NAME_A_LINE) return 0;
  return site_of_fault(context);
}

/* The pages are opened again, and the program goes on. Other faults go to its own handler. */
static void on_segfault(int number, siginfo_t *info, void *context) {
  Guard *guard = info->si_code > 0 ? guard_at(info->si_addr) : NULL;
  if (guard && !mprotect(guard->pages, guard->size, PROT_READ | PROT_WRITE)) {
    int error = last_error();
    Life read = {0, site_of_read(context), 0};
    lock_log();
    add_fault(&(Fault){guard->fault, guard->lent_at, 0, guard->life, read});
    unlock();
    set_last_error(error);
    abort_if_asked();
  } else if (next_handler.sa_handler == SIG_DFL || next_handler.sa_handler == SIG_IGN) {
    note_signal(number);
  } else {
    next_handler.sa_sigaction(number, info, context);
  }
}

static void catch_segfaults(void) {
  static bool is_catching;
  if (__atomic_exchange_n(&is_catching, true, __ATOMIC_SEQ_CST)) return;
  sigaction(SIGSEGV, NULL, &next_handler);
  struct sigaction ours = next_handler;
  ours.sa_sigaction = on_segfault;
  ours.sa_flags |= SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &ours, NULL);
}

/* The JVM checks that its signal handlers are left alone. */
static bool may_guard(unsigned site) {
  static int has_jvm = -1;
  if (has_jvm < 0) has_jvm = dlsym(RTLD_DEFAULT, "JNI_CreateJavaVM") || (dlerror(), false);
  return !has_jvm && log_file->sites[site].calls <= GUARDED_CALLS;
}

/* Closed guards are reused in turn. */
static Guard *open_guard(Guard model) {
  static unsigned turn;
  Guard *guard = NULL;
  model.is_open = true;
  lock();
  for (int left = MAX_GUARDS; left-- && (!guard || guard->is_open);)
    guard = &guards[turn++ % MAX_GUARDS];
  model.pages = guard->is_open ? MAP_FAILED : mmap(0, model.size, PROT_READ | PROT_WRITE,
                                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (model.pages != MAP_FAILED) {
    if (guard->pages) munmap(guard->pages, guard->size);
    *guard = model;
  }
  unlock();
  return model.pages == MAP_FAILED ? NULL : guard;
}

static void close_guard(Guard *guard) {
  guard->life.ended = this_thread.depth ? this_thread.site : 0;
  if (guard->lent_at) catch_segfaults(), mprotect(guard->pages, guard->size, PROT_NONE);
  __atomic_store_n(&guard->is_open, false, __ATOMIC_RELEASE);
}

/* The block is being freed. This needs the lock. */
static void close_copies_of(const void *block, size_t size) {
  for (Tie *tie; (tie = intact_tie(TIE_COPIED, block, size));) {
    Guard *guard = POINTER(tie->key);
    drop_tie(&guard->tie);
    close_guard(guard);
  }
}
#else
static void close_copies_of(const void *block, size_t size) { (void)block, (void)size; }
#endif
