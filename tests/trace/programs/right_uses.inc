/* The scenarios of scenarios.c that are right, and that a careless layer would object to. */

/* It goes on past the releases whose addresses the layer keeps from being reused. */
static void reused_addresses(void) {
  for (int round = 0; round < 2500; round++) {
    OrtTypeInfo *info;
    const OrtTensorTypeAndShapeInfo *view;
    OrtTensorTypeAndShapeInfo *own;
    OrtValue *value;
    const OrtMemoryInfo *where;
    char *name;
    size_t rank;
    int id;
    OK(api->SessionGetInputTypeInfo(session, 0, &info));
    OK(api->CastTypeInfoToTensorInfo(info, &view));
    OK(api->GetDimensionsCount(view, &rank));
    OK(api->GetDimensions(view, NULL, 0));
    api->ReleaseTypeInfo(info);
    OK(api->SessionGetInputName(session, 0, allocator, &name));
    if (round % 2) allocator->Free(allocator, name);
    else OK(api->AllocatorFree(allocator, name));
    allocator->Free(allocator, allocator->Alloc(allocator, 2));
    OK(api->CreateTensorAsOrtValue(allocator, shape, 1, 1, &value));
    OK(api->GetTensorTypeAndShape(value, &own));
    OK(api->GetTensorMemoryInfo(value, &where));
    OK(api->MemoryInfoGetId(where, &id));
    api->ReleaseValue(value);
    OK(api->GetDimensionsCount(own, &rank));
    api->ReleaseTensorTypeAndShapeInfo(own);
    add_on(session);
  }
  api->ReleaseValue(NULL);
}

static void counted_env(void) {
  OrtEnv *again;
  OK(api->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "again", &again));
  api->ReleaseEnv(env);
  env = again;
  add();
}

static void given_output(void) {
  float data[3];
  OrtValue *first = tensor(a), *sum = tensor(data);
  for (int times = 0; times < 2; times++) OK(run(session, first, first, &sum));
  printf("%g\n", data[2]);
  api->ReleaseValue(first);
  api->ReleaseValue(sum);
}

static void arrays_of_results(void) {
  OrtIoBinding *binding;
  OrtAllocator *own;
  OrtValue *first = tensor(a), **outputs;
  char *names, **providers;
  size_t *lengths, count;
  int provider_count;
  OK(api->CreateAllocator(session, cpu, &own));
  OK(api->CreateIoBinding(session, &binding));
  OK(api->BindInput(binding, "a", first));
  OK(api->BindInput(binding, "b", first));
  OK(api->BindOutputToDevice(binding, "sum", cpu));
  OK(api->RunWithBinding(session, NULL, binding));
  OK(api->GetBoundOutputNames(binding, own, &names, &lengths, &count));
  own->Free(own, names);
  OK(api->AllocatorFree(own, lengths));
  OK(api->GetBoundOutputValues(binding, allocator, &outputs, &count));
  api->ReleaseValue(outputs[0]);
  OK(api->AllocatorFree(allocator, outputs));
  OK(api->GetAvailableProviders(&providers, &provider_count));
  OK(api->ReleaseAvailableProviders(providers, provider_count));
  api->ReleaseIoBinding(binding);
  api->ReleaseAllocator(own);
  api->ReleaseValue(first);
}

static void *ORT_API_CALL take(OrtAllocator *self, size_t size) { return malloc(size); }
static void ORT_API_CALL give_back(OrtAllocator *self, void *memory) { free(memory); }
static const OrtMemoryInfo *ORT_API_CALL describe(const OrtAllocator *self) { return cpu; }

static void own_allocator(void) {
  static const OrtAllocator own = {1, take, give_back, describe};
  for (int round = 0; round < 4; round++) {
    char *name;
    OK(api->SessionGetInputName(session, 0, (OrtAllocator *)&own, &name));
    puts(name);
    if (round % 2) free(name);
    else OK(api->AllocatorFree((OrtAllocator *)&own, name));
  }
}

static void handing_over(void) {
  const OrtModelEditorApi *editor = api->GetModelEditorApi();
  OrtGraph *graph;
  OrtNode *node;
  OrtModel *model;
  OrtValue *weights;
  OrtOpAttr *attribute;
  OrtTypeInfo *type;
  OrtValueInfo *input;
  const char *domain = "";
  int64_t axis = 0;
  int opset = 13;
  OK(editor->CreateGraph(&graph));
  OK(api->SessionGetInputTypeInfo(session, 0, &type));
  OK(editor->CreateValueInfo("a", type, &input));
  api->ReleaseTypeInfo(type);
  OK(editor->SetGraphInputs(graph, &input, 1));
  OK(api->CreateTensorAsOrtValue(allocator, shape, 1, 1, &weights));
  OK(editor->AddInitializerToGraph(graph, "b", weights, false));
  OK(api->CreateOpAttr("axis", &axis, 1, ORT_OP_ATTR_INT, &attribute));
  OK(editor->CreateNode("Concat", "", "n", input_names, 2, output_names, 1, &attribute, 1, &node));
  api->ReleaseOpAttr(attribute);
  OK(editor->AddNodeToGraph(graph, node));
  OK(editor->CreateModel(&domain, &opset, 1, &model));
  OK(editor->AddGraphToModel(model, graph));
  api->ReleaseModel(model);
  add();
}

/* The kernel mixes the program's table with the one that the library gives it. */
static const OrtApi *kernel_api;
static OrtMemoryInfo *kept_by_kernel;

static void *ORT_API_CALL create_kernel(const OrtCustomOp *op, const OrtApi *given,
                                        const OrtKernelInfo *info) {
  size_t inputs;
  kernel_api = given;
  OK(api->KernelInfo_GetInputCount(info, &inputs));
  OK(api->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &kept_by_kernel));
  return &kernel_api;
}

static void ORT_API_CALL compute(void *kernel, OrtKernelContext *context) {
  const OrtValue *input;
  OrtValue *output;
  OrtTensorTypeAndShapeInfo *info;
  float *data;
  OK(api->KernelContext_GetInput(context, 0, &input));
  for (int round = 0; round < 4; round++) {
    OK((round & 1 ? kernel_api : api)->GetTensorTypeAndShape(input, &info));
    (round & 2 ? kernel_api : api)->ReleaseTensorTypeAndShapeInfo(info);
  }
  OK(kernel_api->KernelContext_GetOutput(context, 0, shape, 1, &output));
  OK(api->GetTensorMutableData(output, (void **)&data));
  data[0] = data[1] = data[2] = 2;
}

static void ORT_API_CALL destroy_kernel(void *kernel) { kernel_api->ReleaseMemoryInfo(kept_by_kernel); }
static const char *ORT_API_CALL op_name(const OrtCustomOp *op) { return "Twos"; }
static const char *ORT_API_CALL op_provider(const OrtCustomOp *op) { return NULL; }
static size_t ORT_API_CALL two(const OrtCustomOp *op) { return 2; }
static size_t ORT_API_CALL one(const OrtCustomOp *op) { return 1; }
static ONNXTensorElementDataType ORT_API_CALL floats(const OrtCustomOp *op, size_t at) { return 1; }
static OrtCustomOpInputOutputCharacteristic ORT_API_CALL required(const OrtCustomOp *op, size_t at) {
  return INPUT_OUTPUT_REQUIRED;
}

static void custom_op(void) {
  static OrtCustomOp op = {8, create_kernel, op_name, op_provider, floats, two, floats, one,
                           compute, destroy_kernel, required, required};
  OrtCustomOpDomain *domain;
  OrtSessionOptions *with_op;
  OrtSession *custom;
  OK(api->CreateCustomOpDomain("test", &domain));
  OK(api->CustomOpDomain_Add(domain, &op));
  OK(api->CloneSessionOptions(options, &with_op));
  OK(api->AddCustomOpDomain(with_op, domain));
  reused_addresses();
  OK(api->CreateSession(env, ORT_TSTR("custom.onnx"), with_op, &custom));
  for (int round = 0; round < 20; round++) printf("%g\n", add_on(custom));
  /* Exported functions make statuses unseen, as this table does, and at released addresses. */
  for (int round = 0; round < 5000; round++)
    api->ReleaseStatus((round % 2 ? kernel_api : api)->CreateStatus(ORT_FAIL, "same size"));
  api->ReleaseSession(custom);
  api->ReleaseSessionOptions(with_op);
  api->ReleaseCustomOpDomain(domain);
}

static void session_key(void) {
  for (int round = 0; round < 2; round++)
    OK(api->AddSessionConfigEntry(options, getenv("KEY"), "1"));
}

static void exported_function(void) {
  OrtStatus *(*append)(OrtSessionOptions *, int) =
      find(library, "OrtSessionOptionsAppendExecutionProvider_CPU");
  show(append(options, 1));
}

/* `LOOPS` tensors are made and released, and each lives while a thousand others are made. */
static void tensor_loop(void) {
  static OrtValue *ring[1000];
  long loops = atol(getenv("LOOPS"));
  for (long at = 0; at < loops + 1000; at++) {
    api->ReleaseValue(ring[at % 1000]);
    if (at < loops) OK(api->CreateTensorAsOrtValue(allocator, shape, 1, 1, &ring[at % 1000]));
  }
}

/* The cheapest way to make a tensor, and so the one where the layer's own cost shows most. */
static void wrapping_loop(void) {
  for (long left = atol(getenv("LOOPS")); left--;) api->ReleaseValue(tensor(a));
}

#ifdef _WIN32
#define POSIX_RIGHT_USES
#else
static void *add_often(void *unused) {
  for (int round = 0; round < 300; round++)
    if (add_on(session) != 21) exit(3);
  return NULL;
}

static void eight_threads(void) {
  pthread_t threads[8];
  for (int at = 0; at < 8; at++) pthread_create(&threads[at], NULL, add_often, NULL);
  for (int at = 0; at < 8; at++) pthread_join(threads[at], NULL);
}

/* One child releases what it inherited, one leaves it, and one runs another program. */
static void forks(void) {
  OrtValue *inherited = tensor(a);
  for (int child = 0; child < 3; child++) {
    if (fork() == 0) {
      add();
      if (child == 0) api->ReleaseValue(inherited);
      if (child == 2) execlp("true", "true", NULL);
      _exit(0);
    }
    wait(NULL);
  }
  api->ReleaseValue(inherited);
}

static void note_done(void *done, OrtValue **outputs, size_t count, OrtStatus *status) {
  OK(status);
  sem_post(done);
}

static void run_async(void) {
  OrtSession *pooled;
  sem_t done;
  sem_init(&done, 0, 0);
  OK(api->SetIntraOpNumThreads(options, 2));
  OK(api->CreateSession(env, "add.onnx", options, &pooled));
  for (int round = 0; round < 50; round++) {
    OrtValue *first = tensor(a), *sum = NULL;
    const OrtValue *inputs[] = {first, first};
    OK(api->RunAsync(pooled, NULL, input_names, inputs, 2, output_names, 1, &sum, note_done, &done));
    sem_wait(&done);
    api->ReleaseValue(first);
    if (round || !getenv("LEAK")) api->ReleaseValue(sum);
  }
  api->ReleaseSession(pooled);
}

static sem_t stopped;
static void stop(int number) { sem_post(&stopped); }

static void wait_for_signal(void) {
  sem_init(&stopped, 0, 0);
  signal(SIGINT, stop);
  signal(SIGTERM, stop);
  puts("waiting");
  while (sem_wait(&stopped)) {}
}

#define POSIX_RIGHT_USES \
  SCENARIO(eight_threads) SCENARIO(forks) SCENARIO(run_async) SCENARIO(wait_for_signal)
#endif

#define RIGHT_USES                                                                            \
  SCENARIO(reused_addresses) SCENARIO(counted_env) SCENARIO(given_output)                     \
  SCENARIO(arrays_of_results) SCENARIO(own_allocator) SCENARIO(handing_over)                  \
  SCENARIO(custom_op) SCENARIO(exported_function) SCENARIO(tensor_loop)                       \
  SCENARIO(wrapping_loop) SCENARIO(session_key) POSIX_RIGHT_USES
