/* How the layer gets between a program and the library, where the loader is glibc's.

   Named in LD_AUDIT, this file is told of each library when that is mapped and before anything is
   bound to it. If the library defines OrtGetApiBase, the symbol's address is changed in the mapped
   symbol table. Every way to the function reads that table: linking, with or without a PLT, and
   dlsym, in any namespace.

   An auditor has a libc of its own, which hears of no fork and no exit. So the first call loads
   this file again, beside the program, and that copy does the watching. */

#pragma once

#include "trace.h"
#include "children.h"
#include "choosing.h"
#include "heap.h"
#include "pools.h"
#include "process.h"
#include "system.h"
#include "wrappers.h"

#ifdef __GLIBC__
#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

typedef const ApiBase *(*Entry)(void);
typedef const ApiBase *(*Attach)(const char *, unsigned, const ApiBase *, bool);

static struct {
  const struct link_map *map;
  Entry real;
  uintptr_t start, end; /* A library's code lies between its start and its dynamic section. */
  bool is_new, is_beside_program;
} hooked[HOOKS];

/* libc's symbols are changed in the same way. They lead to its own code until a call is seen. */
static Heap heap;
static void *heap_malloc(size_t size) { return heap.malloc(size); }
static void *heap_calloc(size_t count, size_t size) { return heap.calloc(count, size); }
static void *heap_realloc(void *block, size_t size) { return heap.realloc(block, size); }
static void heap_free(void *block) { heap.free(block); }

static void (*tell_unloading)(unsigned hook);

static void note_closing(const void *map) {
  for (unsigned hook = 0; hook < HOOKS && tell_unloading; hook++)
    if (hooked[hook].map == map && hooked[hook].is_beside_program && !hooked[hook].is_new)
      tell_unloading(hook);
}

/* Whether this really unloads the library can depend on how far its threads have got. */
static int (*real_dlclose)(void *);
static int noting_dlclose(void *map) { return note_closing(map), real_dlclose(map); }

/* Tell ortgate of a library whose calls cannot be seen. */
static void note_unseen(const char *list, const char *name) {
  int file = open(in_folder(list).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) return;
  if (write(file, name, strlen(name) + 1) < 0) unlink(in_folder(list).text);
  close(file);
}

static const ApiBase *enter_library(unsigned hook, const void *caller) {
  static Attach attach;
  const ApiBase *real = hooked[hook].real();
  bool is_own_call = WORD(caller) >= hooked[hook].start && WORD(caller) < hooked[hook].end;
  if (is_own_call) return real;
  if (!attach) {
    void *layer = dlmopen(LM_ID_BASE, in_folder(STAND_IN_NAME).text, RTLD_NOW | RTLD_LOCAL);
    if (!layer) return note_unseen("unhooked", dlerror()), real;
    ((void (*)(Heap *))dlsym(layer, "ortgate_watch_heap"))(&heap);
    tell_unloading = dlsym(layer, "ortgate_unloading");
    tell_callback_freed = dlsym(layer, "ortgate_callback_freed");
    tell_array = dlsym(layer, "ortgate_note_array");
    attach = (Attach)dlsym(layer, "ortgate_attach");
  }
  const ApiBase *ours = attach(folder, hook, real, hooked[hook].is_new);
  hooked[hook].is_new = false;
  return ours;
}

#define X(n) \
  static const ApiBase *entry_##n(void) { return enter_library(n, CALLER); }
EACH_HOOK(X)
#undef X
#define X(n) entry_##n,
static const Entry entry_hooks[] = {EACH_HOOK(X)};
#undef X

/* On some processors the loader leaves the dynamic section's addresses relative. */
static void *dynamic_table(const struct link_map *map, ElfW(Sxword) tag) {
  for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag)
      return (void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < map->l_addr ? map->l_addr : 0));
  return NULL;
}

/* dlsym cannot be used yet, so this reads the library's hash table, of either kind. */
static ElfW(Sym) *next_symbol(const struct link_map *map, const char *name, const void *after) {
  ElfW(Sym) *symbols = dynamic_table(map, DT_SYMTAB);
  const char *names = dynamic_table(map, DT_STRTAB);
  const uint32_t *gnu = dynamic_table(map, DT_GNU_HASH), *classic = dynamic_table(map, DT_HASH);
  uint32_t first = 0, end = classic ? classic[1] : 0;
  if (gnu && gnu[0]) {
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(gnu + 4) + gnu[2]);
    const uint32_t *chains = buckets + gnu[0];
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++) hash = hash * 33 + (uint8_t)*letter;
    first = end = buckets[hash % gnu[0]];
    while (first && !(chains[end++ - gnu[1]] & 1)) {}
  }
  for (uint32_t at = first; symbols && names && at < end; at++)
    if (symbols[at].st_shndx != SHN_UNDEF && WORD(&symbols[at]) > WORD(after) &&
        !strcmp(names + symbols[at].st_name, name))
      return &symbols[at];
  return NULL;
}

static ElfW(Sym) *defined_symbol(const struct link_map *map, const char *name) {
  return next_symbol(map, name, NULL);
}

static bool redirect(const struct link_map *map, ElfW(Sym) *symbol, void *entry) {
  const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)map->l_addr;
  /* The program has no name, and its `l_addr` may be 0. */
  bool is_program = !map->l_name[0];
  const ElfW(Phdr) *segment =
      POINTER(is_program ? getauxval(AT_PHDR) : map->l_addr + header->e_phoff);
  uintptr_t address = (uintptr_t)&symbol->st_value, page_size = sysconf(_SC_PAGESIZE);
  void *page = (void *)(address & -page_size);
  for (int left = is_program ? getauxval(AT_PHNUM) : header->e_phnum; left--; segment++) {
    if (segment->p_type != PT_LOAD || address - map->l_addr - segment->p_vaddr >= segment->p_memsz)
      continue;
    if (mprotect(page, page_size, PROT_READ | PROT_WRITE)) return false;
    symbol->st_value = (uintptr_t)entry - map->l_addr;
    mprotect(page, page_size, PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                                  (segment->p_flags & PF_X ? PROT_EXEC : 0));
    return true;
  }
  return false;
}

/* posix_spawn has an old version too, which may come first in the table. */
static ElfW(Sym) *default_version(const struct link_map *map, const char *name) {
  ElfW(Sym) *symbol = defined_symbol(map, name), *symbols = dynamic_table(map, DT_SYMTAB);
  const ElfW(Half) *versions = dynamic_table(map, DT_VERSYM), hidden = 0x8000;
  const char *names = dynamic_table(map, DT_STRTAB);
  while (symbol && (versions[symbol - symbols] & hidden || strcmp(names + symbol->st_name, name)))
    symbol++;
  return symbol;
}

/* The program comes first, and may hold a copy of libc's `environ` that takes its place. */
static void watch_children(const struct link_map *map) {
  ElfW(Sym) *environment = programs_environment ? NULL : defined_symbol(map, "__environ");
  if (environment) programs_environment = (Strings *)(map->l_addr + environment->st_value);
  const char *slash = strrchr(map->l_name, '/');
  bool is_libc = slash && !strcmp(slash + 1, LIBC_SO) && defined_symbol(map, "gnu_get_libc_version");
  if (!programs_environment || !is_libc) return;
  for (size_t at = 0; at < sizeof starters / sizeof *starters; at++) {
    ElfW(Sym) *symbol = default_version(map, starters[at].name);
    if (!symbol) continue;
    *starters[at].real = (AnyFunction)(map->l_addr + symbol->st_value);
    redirect(map, symbol, (Entry)starters[at].noting);
  }
}

static void hook_libc(const struct link_map *libc) {
  ElfW(Sym) *symbol = NULL;
  /* It has one symbol for each version. */
  while ((symbol = next_symbol(libc, "dlclose", symbol))) {
    real_dlclose = (void *)(libc->l_addr + symbol->st_value);
    redirect(libc, symbol, noting_dlclose);
  }
#define REAL(name) \
  ((symbol = defined_symbol(libc, #name)) && \
   (heap.name = (void *)(libc->l_addr + symbol->st_value)))
#define HOOK(name) (REAL(name) && redirect(libc, symbol, heap_##name))
  if (REAL(malloc_usable_size) && REAL(malloc) && REAL(calloc) && REAL(realloc) && HOOK(free))
    (void)(HOOK(realloc) && HOOK(malloc) && HOOK(calloc));
#undef HOOK
#undef REAL
}

static void hook_libffi(const struct link_map *map) {
  ElfW(Sym) *alloc = real_ffi.library ? NULL : defined_symbol(map, "ffi_closure_alloc");
  ElfW(Sym) *release = alloc ? defined_symbol(map, "ffi_closure_free") : NULL;
  if (!release) return;
  real_ffi.library = map;
  real_ffi.alloc = (void *)(map->l_addr + alloc->st_value);
  real_ffi.free = (void *)(map->l_addr + release->st_value);
  if (redirect(map, alloc, noting_closure_alloc)) redirect(map, release, noting_closure_free);
}

static const struct link_map *python;

static void hook_python(const struct link_map *map) {
  ElfW(Sym) *track = defined_symbol(map, "PyTraceMalloc_Track");
  ElfW(Sym) *untrack = track ? defined_symbol(map, "PyTraceMalloc_Untrack") : NULL;
  if (!untrack || python) return;
  python = map;
  real_track = (void *)(map->l_addr + track->st_value);
  real_untrack = (void *)(map->l_addr + untrack->st_value);
  if (redirect(map, track, noting_track)) redirect(map, untrack, noting_untrack);
}

EXPORTED unsigned la_version(unsigned version) {
  read_variable(FOLDER_VARIABLE, folder);
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie) {
  (void)cookie;
  if (folder[0] && namespace == LM_ID_BASE) watch_children(map), hook_python(map);
  if (folder[0] && strstr(map->l_name, "/libtsan.so")) note_unseen("sanitizer", map->l_name);
  note_symbol_versions(map->l_name, dynamic_table(map, DT_VERNEED), dynamic_table(map, DT_STRTAB));
  if (!folder[0] || !map->l_name[0] || !map->l_addr) return 0;
  if (namespace == LM_ID_BASE && defined_symbol(map, "gnu_get_libc_version")) hook_libc(map);
  hook_libffi(map);
  ElfW(Sym) *symbol = defined_symbol(map, "OrtGetApiBase");
  if (!symbol) {
    if (defined_symbol(map, "PyInit_onnxruntime_pybind11_state"))
      note_unseen("static", map->l_name);
    return 0;
  }
  if (defined_symbol(map, "ortgate_view")) return 0;
  unsigned hook = 0;
  while (hook < HOOKS && hooked[hook].map) hook++;
  Entry real = (Entry)(map->l_addr + symbol->st_value);
  if (hook < HOOKS && redirect(map, symbol, entry_hooks[hook])) {
    hooked[hook].map = map;
    hooked[hook].real = real;
    hooked[hook].is_new = true;
    hooked[hook].is_beside_program = namespace == LM_ID_BASE;
    hooked[hook].start = map->l_addr;
    hooked[hook].end = (uintptr_t)map->l_ld;
  } else {
    note_unseen("unhooked", map->l_name);
  }
  return 0;
}

/* A cookie starts as the library's link map. At exit all are closed, and the program first. */
EXPORTED unsigned la_objclose(uintptr_t *cookie) {
  if (!((const struct link_map *)*cookie)->l_name[0])
    tell_unloading = NULL, tell_callback_freed = NULL, tell_array = NULL;
  if (WORD(real_ffi.library) == *cookie) real_ffi.library = NULL;
  if (WORD(python) == *cookie) python = NULL;
  note_closing((const void *)*cookie);
  for (unsigned hook = 0; hook < HOOKS; hook++)
    if ((uintptr_t)hooked[hook].map == *cookie) hooked[hook].map = NULL;
  return 0;
}
#endif
