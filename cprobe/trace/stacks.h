/* Who made a call: the native frames, Go's, or those of the script that called through an FFI.
   Only with glibc is more than the return address known. */

#pragma once

#include "trace.h"
#include "log.h"
#include "process.h"
#include "scripts.h"
#include "system.h"

#include <string.h>

/* A frame on the stack, by where it ends and where it returns to. All zero if it is not known. */
typedef struct {
  Word end, returns_to;
} Activation;

static inline void add_frame(Stack *stack, FrameKind kind, Word address, const char *path) {
  if (stack->count == MAX_FRAMES) return;
  Word key = path ? hash_text(path) + address : address;
  stack->frames[stack->count++] = (Frame){key, address, path, kind};
  stack->hash = stack->hash * 8191 + key;
}

#if defined(__GLIBC__) && (defined(__x86_64__) || defined(__aarch64__))
#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <ucontext.h>

#ifdef __x86_64__
#define FRAME_POINTER 6
#define FRAME_REGISTER(context) (context)->uc_mcontext.gregs[REG_RBP]
#define PROGRAM_COUNTER(context) (context)->uc_mcontext.gregs[REG_RIP]
#else
#define FRAME_POINTER 29
#define FRAME_REGISTER(context) (context)->uc_mcontext.regs[FRAME_POINTER]
#define PROGRAM_COUNTER(context) (context)->uc_mcontext.pc
#endif
#define STOP_UNWINDING 4
#define MAX_STACK_BYTES (8 << 20)
#define PAGE 4096

/* libgcc's unwinder is loaded late, since most processes of a command never need it. */
static struct {
  int (*walk)(int (*visit)(void *frame, void *data), void *data);
  Word (*address)(void *frame), (*stack_pointer)(void *frame), (*value)(void *frame, int reg);
} unwinder;

static struct {
  Word base, start, end; /* `end` is 0 unless the program is written in Go. */
  Path file;
} go;

static bool is_go_program(void) { return go.end; }

/* The first object is the program, and Go's linker leaves a note in it. */
static int find_go(struct dl_phdr_info *program, size_t size, void *unused) {
  (void)size, (void)unused;
  bool has_note = false;
  Word start = 0, end = 0;
  for (int at = 0; at < program->dlpi_phnum; at++) {
    const ElfW(Phdr) *segment = &program->dlpi_phdr[at];
    Word address = program->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_NOTE)
      has_note |= memmem(POINTER(address), segment->p_memsz, "\4\0\0\0Go\0", 8) != NULL;
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
      start = address, end = address + segment->p_memsz;
  }
  if (has_note) go.base = program->dlpi_addr, go.start = start, go.end = end;
  return 1;
}

static void prepare_stacks(void) {
  void *library = load_library("libgcc_s.so.1");
  if (!library) return (void)load_error();
  unwinder.address = find_symbol(library, "_Unwind_GetIP");
  unwinder.stack_pointer = find_symbol(library, "_Unwind_GetCFA");
  unwinder.value = find_symbol(library, "_Unwind_GetGR");
  dl_iterate_phdr(find_go, NULL);
  /* `go test` and `go run` delete the program before the report is made. */
  if (is_go_program()) go.file = new_path("program");
  if (is_go_program() && linkat(AT_FDCWD, OWN_PROGRAM, AT_FDCWD, go.file.text, AT_SYMLINK_FOLLOW))
    copy_file(OWN_PROGRAM, go.file.text);
  find_interpreters();
  __atomic_store_n(&unwinder.walk, find_symbol(library, "_Unwind_Backtrace"), __ATOMIC_RELEASE);
}

/* Unwinding is slow. So it notes where each return address lay, and a later call from the same
   depth has the same callers if those words are unchanged. */
typedef struct {
  const Word *top, *places[MAX_FRAMES];
  Word caller, addresses[MAX_FRAMES], frame_pointer;
  unsigned count;
  bool is_ffi, is_checkable;
} Unwound;

static int visit_caller(void *frame, void *data) {
  Unwound *found = data;
  Word address = unwinder.address(frame);
  if (!found->count && address != found->caller) return 0;
  if (!address) return STOP_UNWINDING;
  const Word *place = (const Word *)POINTER(unwinder.stack_pointer(frame)) - 1;
  const Word *lowest = found->count ? found->places[found->count - 1] : found->top;
  bool is_same_stack = place >= lowest && WORD(place) - WORD(lowest) < MAX_STACK_BYTES;
  while (is_same_stack && place > lowest && *place != address) place--;
  if (found->count) found->is_checkable &= is_same_stack && *place == address;
  if (is_go_program()) found->frame_pointer = unwinder.value(frame, FRAME_POINTER);
  found->places[found->count] = place;
  found->addresses[found->count++] = address;
  return found->count == MAX_FRAMES ? STOP_UNWINDING : 0;
}

static inline bool still_holds(const Unwound *known, Word caller, const Word *top) {
  if (known->top != top || known->caller != caller) return false;
  for (unsigned at = 1; at < known->count; at++)
    if (*known->places[at] != known->addresses[at]) return false;
  return true;
}

static inline void add_native_frames(Stack *stack, const Unwound *found) {
  for (unsigned at = 0; at < found->count; at++)
    add_frame(stack, FRAME_NATIVE, found->addresses[at], NULL);
}

#define REMEMBERED 1024
#define WAYS 4

/* What is remembered goes straight to the stack. Otherwise this fills `found`, and gives true. */
static bool unwind(Stack *stack, Unwound *found, Word caller, const Word *top) {
  static Unwound remembered[REMEMBERED][WAYS];
  static unsigned turn;
  Unwound *ways = remembered[mix(caller + WORD(top)) % REMEMBERED];
  unsigned way = 0;
  lock();
  while (way < WAYS && !still_holds(&ways[way], caller, top)) way++;
  bool is_native = way < WAYS && !ways[way].is_ffi;
  if (is_native) add_native_frames(stack, &ways[way]);
  else if (way < WAYS) *found = ways[way];
  unlock();
  if (way < WAYS) return !is_native;

  *found = (Unwound){.top = top, .caller = caller, .is_checkable = !is_go_program()};
  found->is_ffi = is_in_ffi(POINTER(caller));
  if (!found->is_ffi) unwinder.walk(visit_caller, found);
  if (!found->count) found->addresses[found->count++] = caller;
  lock();
  if (found->is_checkable) ways[turn++ % WAYS] = *found;
  unlock();
  return true;
}

static bool is_go_code(Word address) { return address >= go.start && address < go.end; }

/* The unwinder stops at Go's code, whose frame pointers lead on to the goroutine's stack. */
SELDOM static void add_go_frames(Stack *stack, Word frame) {
  Word page[PAGE / sizeof(Word)], loaded = 0;
  while (frame && frame % sizeof(Word) == 0 && stack->count < MAX_FRAMES) {
    bool is_loaded = loaded && frame >= loaded && frame + 2 * sizeof(Word) <= (loaded | (PAGE - 1));
    size_t rest = PAGE - frame % PAGE, size = rest < 2 * sizeof(Word) ? 2 * sizeof(Word) : rest;
    if (!is_loaded && peek(POINTER(loaded = frame), page, size) != PEEKED) return;
    const Word *link = &page[(frame - loaded) / sizeof(Word)];
    if (!is_go_code(link[1])) return;
    add_frame(stack, FRAME_GO, link[1], NULL);
    frame = link[0];
  }
}

/* `top` is an address in the frame that `caller` called. This must not hold the lock. */
SELDOM static void capture_stack(Stack *stack, const void *caller, const Word *top) {
  stack->count = stack->hash = 0;
  if (!unwinder.walk) return add_frame(stack, FRAME_NATIVE, WORD(caller), NULL);
  Unwound found;
  if (!unwind(stack, &found, WORD(caller), top)) return;
  if (found.is_ffi) each_script_line(stack, add_frame);
  if (stack->count) return;
  add_native_frames(stack, &found);
  if (is_go_code(found.addresses[found.count - 1])) add_go_frames(stack, found.frame_pointer);
}

/* The stack of an instruction that faulted, from its signal handler. A frame's address is taken
   for a return address, which lies after the instruction. */
SELDOM static void capture_faulting_stack(Stack *stack, const ucontext_t *context) {
  Unwound found = {.caller = PROGRAM_COUNTER(context)};
  stack->count = stack->hash = 0;
  if (!unwinder.walk) return;
  each_script_line(stack, add_frame);
  if (stack->count) return;
  if (is_go_code(found.caller)) {
    add_frame(stack, FRAME_GO, found.caller + 1, NULL);
    return add_go_frames(stack, FRAME_REGISTER(context));
  }
  unwinder.walk(visit_caller, &found);
  found.addresses[0]++;
  add_native_frames(stack, &found);
}

typedef struct {
  Word address;
  Activation found;
} Search;

static int visit_owner(void *frame, void *data) {
  Search *search = data;
  Word end = unwinder.stack_pointer(frame);
  if (end <= search->address) return 0;
  search->found = (Activation){end, unwinder.address(frame)};
  return STOP_UNWINDING;
}

/* The frame of this thread that holds an address now; below all frames, the innermost. */
SELDOM static Activation activation_at(const void *address) {
  Search search = {WORD(address), {0, 0}};
  Word distance = WORD(address) - WORD(&search) + MAX_STACK_BYTES;
  if (unwinder.walk && distance < 2 * MAX_STACK_BYTES) unwinder.walk(visit_owner, &search);
  return search.found;
}

typedef struct {
  const void *library, *outermost; /* Where their files are loaded. */
} Origin;

static const void *file_of(const void *code) {
  Dl_info info;
  return dladdr(code, &info) ? info.dli_fbase : NULL;
}

static int visit_file(void *frame, void *data) {
  Origin *origin = data;
  Word address = unwinder.address(frame);
  if (address) origin->outermost = file_of(POINTER(address));
  return origin->outermost == origin->library ? STOP_UNWINDING : 0;
}

/* Whether this thread's stack leads to its start in libc, and never through the library. */
SELDOM static bool is_outside(const void *librarys_code) {
  Origin origin = {file_of(librarys_code), NULL};
  if (unwinder.walk) unwinder.walk(visit_file, &origin);
  return origin.outermost && origin.outermost == file_of(gnu_get_libc_version());
}

static void locate_go(const Frame *frame, Location *location) {
  location->offset = frame->address - go.base;
  snprintf(location->module, sizeof location->module, "%.511s", go.file.text);
}
#else
static bool is_go_program(void) { return false; }
static void prepare_stacks(void) {}
static bool is_outside(const void *librarys_code) { return (void)librarys_code, false; }
static Activation activation_at(const void *address) { return (void)address, (Activation){0, 0}; }
static void locate_go(const Frame *frame, Location *location) { (void)frame, (void)location; }

static void capture_faulting_stack(Stack *stack, const void *context) {
  (void)context;
  stack->count = stack->hash = 0;
}

static void capture_stack(Stack *stack, const void *caller, const Word *top) {
  (void)top;
  stack->count = stack->hash = 0;
  add_frame(stack, FRAME_NATIVE, WORD(caller), NULL);
}
#endif

/* The number of a frame in the log, or 0 if that is full. */
static unsigned number_frame(const Frame *frame, bool *is_new) {
  static struct {
    Word key;
    uint16_t number;
  } index[2 * MAX_LOCATIONS];
  unsigned at = mix(frame->key) % (2 * MAX_LOCATIONS);
  while (index[at].number && index[at].key != frame->key) at = (at + 1) % (2 * MAX_LOCATIONS);
  *is_new = !index[at].number && log_file->location_count < MAX_LOCATIONS;
  if (*is_new) index[at].key = frame->key, index[at].number = log_file->location_count++;
  return index[at].number;
}

/* This takes the loader's lock, whose holder may be waiting for ours. */
SELDOM static void locate_site(unsigned site, const Stack *stack) {
  for (unsigned at = 0; at < stack->count; at++) {
    const Frame *frame = &stack->frames[at];
    bool is_new;
    lock_log();
    unsigned number = log_file->sites[site].frames[at] = number_frame(frame, &is_new);
    unlock();
    if (!is_new) continue;
    Location *location = &log_file->locations[number];
    location->kind = frame->kind;
    if (frame->kind == FRAME_NATIVE) locate_code(POINTER(frame->address), location);
    if (frame->kind == FRAME_GO) locate_go(frame, location);
    if (frame->kind == FRAME_SCRIPT) locate_script(frame, location);
  }
}

/* The site of something that is no call, such as a `free` or a read. */
SELDOM static unsigned site_outside_calls(const Stack *stack) {
  bool is_new = false;
  lock_log();
  unsigned site = find_site(&own_view, FUNCTION_FREE, stack->hash, &is_new);
  unlock();
  if (is_new) locate_site(site, stack);
  return site;
}
