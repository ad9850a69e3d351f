/* A binding with five layers. Two of its three callers leak. It is linked against the library. */
#include <onnxruntime_c_api.h>

static const OrtApi *api;

static OrtRunOptions *first(void) {
  OrtRunOptions *options;
  return api->CreateRunOptions(&options) ? NULL : options;
}
static OrtRunOptions *second(void) { return first(); }
static OrtRunOptions *third(void) { return second(); }
static OrtRunOptions *fourth(void) { return third(); }
static OrtRunOptions *fifth(void) { return fourth(); }

static void careful(void) { api->ReleaseRunOptions(fifth()); }
static void careless(void) { fifth(); }
static void forgetful(void) { fifth(); }

int main(int count, char **arguments) {
  (void)arguments;
  api = OrtGetApiBase()->GetApi(14);
  if (count > 1) careful();
  careless();
  forgetful();
}
