/* The ortgate probe: the compiler writes its layout decisions into one array.
 *
 * ortgate compiles this file with -c and reads the array out of the object file. Nothing is
 * linked or run, so a cross compiler serves as well as the host's. Two files are generated for
 * each run; example/ holds a pair to try:
 *
 *     cc -c -I example probe.c -o probe.o
 *
 *   subject.h      the declarations to measure, and ORTGATE_ON_TARGET
 *   questions.inc  one of the four macros below per question
 */
#include <stddef.h>
#include <stdint.h>

/* These come before the subject, so that a #pragma in it cannot hide a skewed compiler. */
enum ortgate_small_enum { ORTGATE_ONLY_VALUE };
struct ortgate_padded_pointer { char before; void *value; };
struct ortgate_padded_int64 { char before; int64_t value; };

#include "subject.h"

#if !(ORTGATE_ON_TARGET)
#error "ortgate: this compiler builds for another target"
#endif

/* An expression of type T. It is never evaluated. */
#define ORTGATE_AN(T) (*(__typeof__(T) *)0)

/* An array decays under the comma operator, and so differs from itself. */
#define ORTGATE_IS_POINTER(x) \
  (__builtin_classify_type(x) == __builtin_classify_type((void *)0) && \
   __builtin_types_compatible_p(__typeof__(x), __typeof__(((void)0, x))))

/* bool, signed, unsigned, float, pointer, or an aggregate: a struct, union or array. */
#define ORTGATE_KIND(x) _Generic((x), \
  _Bool: 'b', \
  char: 'i', signed char: 'i', short: 'i', int: 'i', long: 'i', long long: 'i', \
  unsigned char: 'u', unsigned short: 'u', unsigned: 'u', unsigned long: 'u', \
  unsigned long long: 'u', \
  float: 'f', double: 'f', long double: 'f', \
  default: ORTGATE_IS_POINTER(x) ? 'p' : 'a')

/* The alignment inside a struct, which on 32-bit x86 is not the preferred alignment. */
#define ORTGATE_ALIGNMENT(T) (sizeof(struct { char before; __typeof__(T) value; }) - sizeof(T))

/* The questions. A slot number is an OFFSET divided by the size of a pointer, and a signature
 * is the TYPE of the result and of each parameter. */
#define ORTGATE_TYPE(T) ORTGATE_KIND(ORTGATE_AN(T)), sizeof(T), ORTGATE_ALIGNMENT(T),
#define ORTGATE_SIZE(T) sizeof(T),
#define ORTGATE_OFFSET(T, member) offsetof(T, member),
#define ORTGATE_VALUE(constant) (constant),

const int64_t ortgate_answers[] = {
  0x3e6574616774726f, /* "ortgate>" */

  /* The self-check: flags such as -fshort-enums and -fpack-struct change these in silence. */
  sizeof(void *),
  offsetof(struct ortgate_padded_pointer, value),
  sizeof(enum ortgate_small_enum),
  sizeof(wchar_t),
  sizeof(long),
  offsetof(struct ortgate_padded_int64, value),

#include "questions.inc"

  0x6574616774726f3c, /* "<ortgate" */
};
