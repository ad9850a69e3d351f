/* With -shared, a library that is the real one at REAL, with a table for DirectML added.
   Otherwise a program that uses that table. Usage: directml LIBRARY SCENARIO. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "onnxruntime_c_api.h"

typedef struct {
  OrtStatus *(*append)(OrtSessionOptions *options, int device);
  void *append_with_queue;
  OrtStatus *(*create_allocation)(void *resource, void **allocation);
  OrtStatus *(*free_allocation)(void *allocation);
  void *resource_of;
  OrtStatus *(*append_by_options)(OrtSessionOptions *options, void *device_options);
} DmlApi;

static const OrtApiBase *base_of(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  return ((const OrtApiBase *(*)(void))dlsym(library, "OrtGetApiBase"))();
}

#ifdef REAL
static OrtStatus *succeed() { return NULL; }
static OrtStatus *create(void *resource, void **allocation) { return *allocation = malloc(8), NULL; }
static OrtStatus *destroy(void *allocation) { return free(allocation), NULL; }

static OrtStatus *give_table(const char *name, uint32_t version, const void **table) {
  static const DmlApi dml = {succeed, NULL, create, destroy, NULL, succeed};
  return *table = &dml, NULL;
}

static const OrtApi *get_api(uint32_t version) {
  static OrtApi api;
  api = *base_of(REAL)->GetApi(ORT_API_VERSION);
  api.GetExecutionProviderApi = give_table;
  return &api;
}

const OrtApiBase *OrtGetApiBase(void) {
  static OrtApiBase base = {get_api};
  base.GetVersionString = base_of(REAL)->GetVersionString;
  return &base;
}
#else
#define IS(scenario) !strcmp(words[2], scenario)

int main(int count, char **words) {
  const OrtApi *api = base_of(words[1])->GetApi(16);
  const DmlApi *dml;
  OrtSessionOptions *options;
  OrtRunOptions *run_options;
  void *allocation;
  api->GetExecutionProviderApi(IS("unknown") ? "Other" : "DML", 16, (const void **)&dml);
  api->CreateSessionOptions(&options);
  api->CreateRunOptions(&run_options);
  api->ReleaseStatus(dml->append(IS("other_handle") ? (void *)run_options : options, 0));
  if (IS("too_new")) dml->append_by_options(options, NULL);
  dml->create_allocation(NULL, &allocation);
  if (!IS("leak")) dml->free_allocation(allocation);
  if (IS("freed_twice")) api->ReleaseStatus(dml->free_allocation(allocation));
  api->ReleaseRunOptions(run_options);
  api->ReleaseSessionOptions(options);
}
#endif
