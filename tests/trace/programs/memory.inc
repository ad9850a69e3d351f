/* Scenarios of scenarios.c about memory and order. Each is right unless FAULT is set. */

#ifndef __GLIBC__
#define MEMORY_USES
#else
#include <errno.h>
#include <sys/resource.h>

#define FAULT (getenv("FAULT") != NULL)

static void use(OrtValue *value) {
  OrtValue *sum = NULL;
  api->ReleaseStatus(run(session, value, value, &sum));
  api->ReleaseValue(sum);
  api->ReleaseValue(value);
}

static void freed_buffer(void) {
  float *block = calloc(1000, sizeof *block);
  OrtValue *value = tensor(block + 500);
  if (FAULT) free(block);
  use(value);
  if (!FAULT) free(block);
}

static void moved_buffer(void) {
  float *block = calloc(4, sizeof *block);
  OrtValue *value = tensor(block);
  block = realloc(block, FAULT ? 1 << 24 : sizeof a);
  use(value);
}

static void rebound_buffer(void) {
  OrtIoBinding *binding;
  float *block = calloc(3, sizeof *block);
  OrtValue *first = tensor(block), *second = tensor(b);
  OK(api->CreateIoBinding(session, &binding));
  OK(api->BindInput(binding, "a", first));
  OK(api->BindInput(binding, "b", second));
  OK(api->BindOutputToDevice(binding, "sum", cpu));
  api->ReleaseValue(first);
  free(block);
  if (!FAULT) OK(api->BindInput(binding, "a", second));
  OK(api->RunWithBinding(session, NULL, binding));
  api->ReleaseIoBinding(binding);
  api->ReleaseValue(second);
}

static OrtValue *local_tensor(float *callers) {
  float own[3] = {0};
  return tensor(FAULT ? own : callers);
}

static void dead_stack(void) {
  float own[3] = {0};
  use(local_tensor(own));
}

static void short_buffer(void) {
  OrtValue *value = NULL;
  void *block = malloc(FAULT ? 3 : sizeof a);
  api->ReleaseStatus(api->CreateTensorWithDataAsOrtValue(cpu, block, sizeof a, shape, 1, 1, &value));
  api->ReleaseValue(value);
}

static void freed_name(void) {
  char *name = strdup("log");
  if (FAULT) free(name);
  api->ReleaseStatus(api->SetSessionLogId(options, name));
}

static void unterminated_name(void) {
  OK(api->SetSessionLogId(options, memcpy(malloc(4 - FAULT), "log", 4 - FAULT)));
}

static void freed_by_libc(void) {
  char *name;
  OK(api->SessionGetInputName(session, 0, allocator, &name));
  if (FAULT) free(name);
  else OK(api->AllocatorFree(allocator, name));
}

static void freed_message(void) {
  OrtStatus *status = api->CreateStatus(ORT_FAIL, "lent");
  const char *message = api->GetErrorMessage(status);
  if (FAULT) free((void *)message);
  api->ReleaseStatus(status);
}

static void kept_domain(void) {
  OrtCustomOpDomain *domain;
  OrtSessionOptions *copy;
  OrtSession *other = NULL;
  OK(api->CreateCustomOpDomain("test", &domain));
  OK(api->AddCustomOpDomain(options, domain));
  OK(api->CloneSessionOptions(options, &copy));
  if (FAULT) api->ReleaseCustomOpDomain(domain);
  api->ReleaseStatus(api->CreateSession(env, "add.onnx", copy, &other));
  api->ReleaseSession(other);
  if (!FAULT) api->ReleaseCustomOpDomain(domain);
  api->ReleaseSessionOptions(copy);
}

static void released_data(void) {
  OrtValue *first = tensor(a), *sum = NULL;
  float *data;
  OK(run(session, first, first, &sum));
  OK(api->GetTensorMutableData(sum, (void **)&data));
  if (FAULT) api->ReleaseValue(sum);
  printf("%g\n", data[2]);
  if (!FAULT) api->ReleaseValue(sum);
  api->ReleaseValue(first);
}

static void released_message(void) {
  OrtStatus *status = api->CreateStatus(ORT_FAIL, "lent");
  const char *message = api->GetErrorMessage(status);
  if (FAULT) api->ReleaseStatus(status);
  printf("%c\n", message[0]);
  if (!FAULT) api->ReleaseStatus(status);
}

/* The names belong to a view, and so to the type info. The array is longer than the rank. */
static void released_dimension(void) {
  OrtTypeInfo *type;
  const OrtTensorTypeAndShapeInfo *info;
  const char *names[] = {NULL, (const char *)64};
  OK(api->SessionGetInputTypeInfo(session, 0, &type));
  OK(api->CastTypeInfoToTensorInfo(type, &info));
  OK(api->GetSymbolicDimensions(info, names, 2));
  if (FAULT) api->ReleaseTypeInfo(type);
  printf("%d\n", names[0][0]);
  if (!FAULT) api->ReleaseTypeInfo(type);
}

static void replaced_tag(void) {
  OrtRunOptions *run_options;
  const char *tag;
  OK(api->CreateRunOptions(&run_options));
  OK(api->RunOptionsSetRunTag(run_options, "a tag on the heap"));
  OK(api->RunOptionsGetRunTag(run_options, &tag));
  if (FAULT) OK(api->RunOptionsSetRunTag(run_options, "a tag that needs a far longer block"));
  printf("%c\n", tag[0]);
  api->ReleaseRunOptions(run_options);
}

static void freed_sparse_values(void) {
  float *values = calloc(3, sizeof *values);
  int64_t indices[] = {0, 1, 2};
  const void *data;
  OrtValue *sparse;
  OK(api->CreateSparseTensorWithValuesAsOrtValue(cpu, values, shape, 1, shape, 1, 1, &sparse));
  OK(api->UseCooIndices(sparse, indices, 3));
  if (FAULT) free(values);
  OK(api->GetSparseTensorValues(sparse, &data));
  api->ReleaseValue(sparse);
}

static void wild_output(void) {
  OrtValue *first = tensor(a), *sum = FAULT ? (OrtValue *)64 : NULL;
  api->ReleaseStatus(run(session, first, first, &sum));
  if (!FAULT) api->ReleaseValue(sum);
  api->ReleaseValue(first);
}

static void late_use(void) {
  for (int left = 10000; left--;) {
    OrtValue *old = tensor(a);
    api->ReleaseValue(old);
    OrtValue *next = tensor(a);
    int is_tensor;
    api->ReleaseStatus(api->IsTensor(FAULT && !left ? old : next, &is_tensor));
    api->ReleaseValue(next);
  }
}

static sem_t in_call, may_return;

static void *waiting_alloc(OrtAllocator *self, size_t size) {
  sem_post(&in_call);
  sem_wait(&may_return);
  return malloc(size);
}

static void *ask_name(void *asked) {
  OrtAllocator waiting = {.version = 1, .Alloc = waiting_alloc};
  char *name;
  OK(api->SessionGetInputName(asked, 0, &waiting, &name));
  return name;
}

static void release_in_use(void) {
  pthread_t thread;
  OrtSession *other;
  OK(api->CreateSession(env, "add.onnx", options, &other));
  sem_init(&in_call, 0, 0), sem_init(&may_return, 0, 0);
  pthread_create(&thread, NULL, ask_name, other);
  sem_wait(&in_call);
  if (FAULT) api->ReleaseSession(other);
  sem_post(&may_return);
  pthread_join(thread, NULL);
  if (!FAULT) api->ReleaseSession(other);
}

/* Once an operator is registered, a new thread might be the library's. This one is not. */
static void *make_run_options(void *unused) {
  OrtRunOptions *run_options;
  OK(api->CreateRunOptions(&run_options));
  if (!FAULT) api->ReleaseRunOptions(run_options);
  return NULL;
}

static void leak_beside_a_call(void) {
  static OrtCustomOp op = {8, create_kernel, op_name, op_provider};
  pthread_t waiting, leaking;
  OrtCustomOpDomain *domain;
  OK(api->CreateCustomOpDomain("test", &domain));
  OK(api->CustomOpDomain_Add(domain, &op));
  sem_init(&in_call, 0, 0), sem_init(&may_return, 0, 0);
  pthread_create(&waiting, NULL, ask_name, session);
  sem_wait(&in_call);
  pthread_create(&leaking, NULL, make_run_options, NULL);
  pthread_join(leaking, NULL);
  sem_post(&may_return);
  pthread_join(waiting, NULL);
  api->ReleaseCustomOpDomain(domain);
}

/* The name lies inside its block, and the next block is of the same size. */
static void reused_name(void) {
  char *block = calloc(1, 40), *name = strcpy(block + 20, "name");
  if (FAULT) free(block);
  char *next = calloc(1, 40);
  api->ReleaseStatus(api->SetSessionLogId(options, name));
  free(next);
}

static void unmapped_buffer(void) {
  float *data = malloc(64 << 20);
  OrtValue *value = NULL;
  if (FAULT) free(data);
  api->ReleaseStatus(api->CreateTensorWithDataAsOrtValue(cpu, data, 12, shape, 1, 1, &value));
  api->ReleaseValue(value);
}

static void two_callers(void) {
  OrtValue *gone = tensor(a), *sum = NULL;
  api->ReleaseValue(gone);
  api->ReleaseStatus(run(session, gone, gone, &sum));
  api->ReleaseStatus(run(session, gone, gone, &sum));
}

static void forked_session(void) {
  OrtSession *other;
  OK(api->SetIntraOpNumThreads(options, 1 + FAULT));
  OK(api->CreateSession(env, "add.onnx", options, &other));
  if (fork() == 0) _exit(!add_on(other));
  wait(NULL);
  api->ReleaseSession(other);
}

static void ignore_line(void) {}

static void second_env(void) {
  OrtEnv *again;
  OK(FAULT ? api->CreateEnvWithCustomLogger((void *)ignore_line, NULL, 4, "again", &again)
           : api->CreateEnv(4, "again", &again));
  api->ReleaseEnv(again);
}

static void dropped_status(void) {
  char *name = NULL;
  api->SessionGetOutputName(session, 9, allocator, &name);
  printf("%c\n", *name);
}

static void keeps_errno(void) {
  errno = EDOM;
  api->ReleaseValue(tensor(a));
  printf("%d\n", errno == EDOM);
}

static void limited_child(void) {
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20});
  if (fork() == 0) add(), _exit(0);
  wait(NULL);
}

/* With no descriptor left, the child can no more make a file than one that has called setuid. */
static void powerless_child(void) {
  if (fork() == 0) setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}), planted(), _exit(0);
  wait(NULL);
}

#define MEMORY_USES                                                                              \
  SCENARIO(freed_buffer) SCENARIO(moved_buffer) SCENARIO(rebound_buffer) SCENARIO(dead_stack)    \
  SCENARIO(short_buffer) SCENARIO(freed_name) SCENARIO(unterminated_name) SCENARIO(late_use)     \
  SCENARIO(freed_by_libc) SCENARIO(freed_message) SCENARIO(kept_domain) SCENARIO(released_data)  \
  SCENARIO(wild_output) SCENARIO(release_in_use) SCENARIO(forked_session) SCENARIO(second_env)   \
  SCENARIO(dropped_status) SCENARIO(keeps_errno) SCENARIO(limited_child) SCENARIO(two_callers)   \
  SCENARIO(powerless_child) SCENARIO(released_message) SCENARIO(released_dimension)              \
  SCENARIO(replaced_tag) SCENARIO(freed_sparse_values) SCENARIO(leak_beside_a_call)              \
  SCENARIO(reused_name) SCENARIO(unmapped_buffer)
#endif
