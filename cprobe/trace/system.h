/* What the trace layer needs of the operating system. Paths are UTF-8 on Windows too. */

#pragma once

#include "trace.h"
#include "log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PATH_BYTES 4096

#ifdef __GLIBC__
/* Reached without a call, which makes it quick, and safe in a signal handler. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define THREAD_LOCAL _Thread_local
#endif

typedef enum { PEEKED, UNMAPPED, CANNOT_PEEK } Peek;

#ifdef _WIN32
#include <windows.h>

#define STAND_IN_NAME "onnxruntime.dll"
#define WIDE(path) widen(path, (wchar_t[MAX_PATH_BYTES]){0})

static wchar_t *widen(const char *text, wchar_t *wide) {
  MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, MAX_PATH_BYTES);
  return wide;
}

static void narrow(const wchar_t *wide, char *text, size_t size) {
  if (!WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, (int)size, NULL, NULL)) text[0] = 0;
}

static void read_variable(const char *name, char *value) {
  wchar_t wide[MAX_PATH_BYTES] = {0};
  GetEnvironmentVariableW(WIDE(name), wide, MAX_PATH_BYTES);
  narrow(wide, value, MAX_PATH_BYTES);
}

static unsigned process_id(void) { return GetCurrentProcessId(); }
static void yield_thread(void) { SwitchToThread(); }
static inline int last_error(void) { return (int)GetLastError(); }
static inline void set_last_error(int error) { SetLastError((DWORD)error); }

static Peek peek(const void *address, void *copy, size_t size) {
  return ReadProcessMemory(GetCurrentProcess(), address, copy, size, NULL) ? PEEKED : UNMAPPED;
}

static bool exists(const char *path) {
  return GetFileAttributesW(WIDE(path)) != INVALID_FILE_ATTRIBUTES;
}

static void remove_file(const char *path) { DeleteFileW(WIDE(path)); }

static void *load_library(const char *path) {
  return LoadLibraryExW(WIDE(path), NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
}

static const char *load_error(void) {
  static char text[32];
  snprintf(text, sizeof text, "Windows error %lu", GetLastError());
  return text;
}

static void *find_symbol(void *library, const char *name) {
  return (void *)GetProcAddress(library, name);
}

static void *load_copy(const char *from, const char *to) {
  return CopyFileW(WIDE(from), WIDE(to), TRUE) ? load_library(to) : NULL;
}

static void *map_new_file(const char *path, size_t size) {
  HANDLE file = CreateFileW(WIDE(path), GENERIC_READ | GENERIC_WRITE,
                            FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, CREATE_NEW, 0, NULL);
  if (file == INVALID_HANDLE_VALUE) return NULL;
  HANDLE mapping = CreateFileMappingW(file, NULL, PAGE_READWRITE, 0, (DWORD)size, NULL);
  return mapping ? MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, size) : NULL;
}

SELDOM static void locate_code(const void *address, Location *location) {
  HMODULE module;
  wchar_t path[MAX_PATH_BYTES] = {0};
  DWORD how = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
  if (!GetModuleHandleExW(how, address, &module)) return;
  GetModuleFileNameW(module, path, MAX_PATH_BYTES - 1);
  narrow(path, location->module, sizeof location->module);
  location->offset = WORD(address) - WORD(module);
}

/* Read as bytes, a wide path ends at its first ASCII character, such as the dot. */
static bool is_narrow_path(const void *path) {
  const char *bytes = path;
  size_t length = strlen(bytes);
  if (length < 4) return false;
  if (exists(bytes) || GetFileAttributesA(bytes) != INVALID_FILE_ATTRIBUTES) return true;
  for (size_t at = 0; at < length; at++)
    if (bytes[at] < ' ' || bytes[at] > '~') return false;
  return strcspn(bytes, "./\\") + 2 < length && GetFileAttributesW(path) == INVALID_FILE_ATTRIBUTES;
}

#else
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <link.h>
#endif

#define OWN_PROGRAM "/proc/self/exe"

#ifdef __APPLE__
#define STAND_IN_NAME "libonnxruntime.dylib"
#else
#define STAND_IN_NAME "libonnxruntime.so"
#endif

static void read_variable(const char *name, char *value) {
  const char *found = getenv(name);
  snprintf(value, MAX_PATH_BYTES, "%s", found ? found : "");
}

static unsigned process_id(void) { return (unsigned)getpid(); }
static void yield_thread(void) { sched_yield(); }
static bool exists(const char *path) { return access(path, F_OK) == 0; }
static void remove_file(const char *path) { unlink(path); }
static void *load_library(const char *path) { return dlopen(path, RTLD_NOW | RTLD_LOCAL); }
static const char *load_error(void) { return dlerror(); }
static void *find_symbol(void *library, const char *name) { return dlsym(library, name); }
static bool is_narrow_path(const void *path) { return (void)path, false; }

static inline int last_error(void) { return errno; }
static inline void set_last_error(int error) { errno = error; }

/* Read memory that may not be there. */
static Peek peek(const void *address, void *copy, size_t size) {
#ifdef __linux__
  struct iovec to = {copy, size}, from = {(void *)address, size};
  ssize_t read = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
  if (read >= 0 || errno == EFAULT) return read == (ssize_t)size ? PEEKED : UNMAPPED;
#endif
  return CANNOT_PEEK;
}

/* A write past the process's limit would end it with SIGXFSZ. */
static bool may_write(size_t size) {
  struct rlimit limit;
  return getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur >= size;
}

static bool copy_file(const char *from, const char *to) {
  int source = open(from, O_RDONLY | O_CLOEXEC);
  int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
  char block[16384];
  ssize_t size;
  size_t total = 0;
  while ((size = read(source, block, sizeof block)) > 0 && may_write(total += size) &&
         write(copy, block, size) == size) {}
  close(source);
  close(copy);
  return size == 0;
}

static void *load_copy(const char *from, const char *to) {
  void *library = copy_file(from, to) ? load_library(to) : NULL;
  unlink(to);
  return library;
}

static void *map_new_file(const char *path, size_t size) {
  if (!may_write(size)) return NULL;
  int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) return NULL;
  /* The lock lasts as long as the mapping, and so tells ortgate that this process still runs. */
  flock(file, LOCK_SH);
  void *memory = MAP_FAILED;
  if (ftruncate(file, size) == 0)
    memory = mmap(0, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return memory == MAP_FAILED ? NULL : memory;
}

SELDOM static void locate_code(const void *address, Location *location) {
  Dl_info info;
#ifdef __GLIBC__
  struct link_map *map;
  if (!dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP)) return;
  const char *name = map->l_name[0] ? map->l_name : OWN_PROGRAM;
  location->offset = WORD(address) - map->l_addr;
#else
  if (!dladdr(address, &info)) return;
  const char *name = info.dli_fname;
  location->offset = WORD(address) - WORD(info.dli_fbase);
#endif
  char *path = realpath(name, NULL);
  snprintf(location->module, sizeof location->module, "%s", path ? path : name);
  snprintf(location->symbol, sizeof location->symbol, "%s", info.dli_sname ? info.dli_sname : "");
  free(path);
}
#endif
