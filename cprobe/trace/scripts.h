/* The lines that Python, Ruby or PHP is running, from the functions that each one exports. */

#pragma once

#include "trace.h"
#include "log.h"
#include "system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __GLIBC__
#include <dlfcn.h>

#define MAX_SCRIPT_FRAMES 6
#define LAST_RUBY_CONSTANT 8 /* nil is 4 or 8, by the version. */

#define PHP_WITHOUT_ARGUMENTS 2

/* zval and zend_string, as they have been since PHP 7. */
typedef struct {
  void *value;
  Word type;
} PhpValue;

typedef struct {
  uint32_t counts[2];
  size_t hash, length;
  char text[];
} PhpString;

typedef void (*AddFrame)(Stack *stack, FrameKind kind, Word line, const char *path);

#define PYTHON_FUNCTIONS(X)                                                                 \
  X(int, Py_IsInitialized, void) X(void *, PyGILState_GetThisThreadState, void)             \
  X(int, PyGILState_Ensure, void) X(void, PyGILState_Release, int)                          \
  X(void *, PyEval_GetFrame, void) X(void *, PyFrame_GetBack, void *)                       \
  X(void *, PyFrame_GetCode, void *) X(int, PyFrame_GetLineNumber, void *)                  \
  X(void *, PyObject_GetAttrString, void *, const char *)                                   \
  X(const char *, PyUnicode_AsUTF8, void *) X(void, Py_IncRef, void *)                      \
  X(void, Py_DecRef, void *) X(void, PyErr_Fetch, void **, void **, void **)                \
  X(void, PyErr_Restore, void *, void *, void *)
#define RUBY_FUNCTIONS(X)                                                                   \
  X(int, ruby_native_thread_p, void) X(int, rb_profile_frames, int, int, uintptr_t *, int *) \
  X(uintptr_t, rb_profile_frame_path, uintptr_t) X(char *, rb_string_value_ptr, uintptr_t *)
#define PHP_FUNCTIONS(X)                                                                    \
  X(uint32_t, zend_get_executed_lineno, void) X(void, zval_ptr_dtor, PhpValue *)            \
  X(const char *, zend_get_executed_filename, void)                                         \
  X(void, zend_fetch_debug_backtrace, PhpValue *, int, int, int)                            \
  X(PhpValue *, zend_hash_index_find, void *, size_t)                                       \
  X(PhpValue *, zend_hash_str_find, void *, const char *, size_t)

#define X(result, name, ...) static result (*name)(__VA_ARGS__);
PYTHON_FUNCTIONS(X) RUBY_FUNCTIONS(X) PHP_FUNCTIONS(X)
#undef X

static bool has_python, has_ruby, has_php;

static void find_interpreters(void) {
#define X(result, name, ...) &&(name = dlsym(RTLD_DEFAULT, #name))
  has_python = true PYTHON_FUNCTIONS(X);
  has_ruby = true RUBY_FUNCTIONS(X);
  has_php = true PHP_FUNCTIONS(X);
#undef X
  dlerror();
}

/* An FFI holds no lock of its own during a call, so only there is it safe to ask for Python's. */
static bool is_in_ffi(const void *code) {
  Dl_info caller, python;
  if (!(has_python || has_ruby || has_php) || !dladdr(code, &caller)) return false;
  const char *slash = strrchr(caller.dli_fname, '/'), *name = slash ? slash + 1 : caller.dli_fname;
  static const char *const files[] = {"libffi", "ffi.", "ffi_c.", "_cffi_backend", "_ctypes"};
  for (size_t at = 0; at < sizeof files / sizeof *files; at++)
    if (!strncmp(name, files[at], strlen(files[at]))) return true;
  /* Some builds of Python have ctypes and libffi inside. */
  return has_python && dladdr(Py_IncRef, &python) && python.dli_fbase == caller.dli_fbase;
}

/* The paths outlast this function, since their code is running. */
static void each_python_line(Stack *stack, AddFrame add) {
  int state = PyGILState_Ensure();
  void *type, *error, *traceback;
  PyErr_Fetch(&type, &error, &traceback);
  void *frame = PyEval_GetFrame();
  Py_IncRef(frame);
  for (int left = MAX_SCRIPT_FRAMES; frame && left--;) {
    void *code = PyFrame_GetCode(frame), *file = PyObject_GetAttrString(code, "co_filename");
    const char *path = file ? PyUnicode_AsUTF8(file) : NULL;
    if (path) add(stack, FRAME_SCRIPT, PyFrame_GetLineNumber(frame), path);
    void *outer = path ? PyFrame_GetBack(frame) : NULL;
    Py_DecRef(file), Py_DecRef(code), Py_DecRef(frame);
    frame = outer;
  }
  Py_DecRef(frame);
  PyErr_Restore(type, error, traceback);
  PyGILState_Release(state);
}

static void each_ruby_line(Stack *stack, AddFrame add) {
  uintptr_t frames[2 * MAX_SCRIPT_FRAMES];
  int lines[2 * MAX_SCRIPT_FRAMES];
  int count = rb_profile_frames(0, 2 * MAX_SCRIPT_FRAMES, frames, lines);
  for (int at = 0; at < count && stack->count < MAX_SCRIPT_FRAMES; at++) {
    uintptr_t path = lines[at] ? rb_profile_frame_path(frames[at]) : 0;
    if (path > LAST_RUBY_CONSTANT) add(stack, FRAME_SCRIPT, lines[at], rb_string_value_ptr(&path));
  }
}

static void each_php_line(Stack *stack, AddFrame add) {
  PhpValue frames, *frame;
  Word running = zend_get_executed_lineno();
  add(stack, FRAME_SCRIPT, running, zend_get_executed_filename());
  zend_fetch_debug_backtrace(&frames, 0, PHP_WITHOUT_ARGUMENTS, MAX_SCRIPT_FRAMES);
  for (size_t at = 0; (frame = zend_hash_index_find(frames.value, at)); at++) {
    const PhpValue *file = zend_hash_str_find(frame->value, "file", strlen("file"));
    const PhpValue *line = zend_hash_str_find(frame->value, "line", strlen("line"));
    /* In a call through the FFI, the backtrace starts with the running line too. */
    if (file && line && (at || WORD(line->value) != running))
      add(stack, FRAME_SCRIPT, WORD(line->value), ((PhpString *)file->value)->text);
  }
  zval_ptr_dtor(&frames);
}

static void each_script_line(Stack *stack, AddFrame add) {
  if (has_python && Py_IsInitialized() && PyGILState_GetThisThreadState())
    each_python_line(stack, add);
  else if (has_ruby && ruby_native_thread_p())
    each_ruby_line(stack, add);
  else if (has_php && zend_get_executed_lineno())
    each_php_line(stack, add);
}

static void locate_script(const Frame *frame, Location *location) {
  char *path = realpath(frame->path, NULL);
  snprintf(location->module, sizeof location->module, "%s", path ? path : frame->path);
  location->offset = frame->address;
  free(path);
}
#else
static void locate_script(const Frame *frame, Location *location) { (void)frame, (void)location; }
#endif
