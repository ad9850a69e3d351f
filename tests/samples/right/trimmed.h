#ifndef TRIMMED_H
#define TRIMMED_H
#include <stdint.h>

#define ORT_API_VERSION 17
#define ORT_SLOT_RELEASE_ENV 92 /* checked by ortgate */

#ifdef _WIN32
#define ORTCHAR_T wchar_t
#define ORT_API_CALL __stdcall
#else
#define ORTCHAR_T char
#define ORT_API_CALL
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct OrtEnv OrtEnv;
typedef enum OrtLoggingLevel {
  ORT_LOGGING_LEVEL_VERBOSE,
  ORT_LOGGING_LEVEL_ERROR = 3,
} OrtLoggingLevel;

struct OrtApi {
  OrtStatus*(ORT_API_CALL* CreateStatus)(OrtErrorCode code, _In_ const char* msg)NO_EXCEPTION;
  unsigned int(__stdcall* GetErrorCode)(const OrtStatus*);
  void* GetErrorMessage;
  ORT_API2_STATUS(CreateEnv, OrtLoggingLevel level, _In_ const char* id, _Outptr_ OrtEnv** out);
  void *unused_a, *unused_b[2];
  ORT_API2_STATUS(CreateSession, const OrtEnv* env, const ORTCHAR_T* path, const void* options, void** out);
  void* reserved[84];
  ORT_CLASS_RELEASE(Env);
};

#ifdef __cplusplus
}
#endif
#endif
