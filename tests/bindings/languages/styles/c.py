"""Bindings in C and C++, in each common style."""

FILE = "ort.cpp"
START = """
#include <stdint.h>
typedef struct OrtEnv OrtEnv;
typedef struct OrtStatus OrtStatus;
typedef struct { const void *(*GetApi)(uint32_t); const char *(*GetVersionString)(void); } Base;
static const void *open(void *library) {
    const Base *(*get)(void) = (const Base *(*)(void))dlsym(library, "OrtGetApiBase");
    return get()->GetApi(17);
}
"""
TYPES = """
typedef OrtStatus *(*Make)(«parameter:int level, |»const char *id, OrtEnv **out);
using Drop = void (*)(OrtEnv *) noexcept;
"""
BODIES = {
    "mirror": """
typedef struct OrtApi {
    void *CreateStatus;
    «field:void *GetErrorCode;|»
    void *GetErrorMessage;
    OrtStatus *(MY_CALL *CreateEnv)(«parameter:int level, |»const char *id, OrtEnv **out);
    void *reserved[«slot:88|89»];
    void (__stdcall *ReleaseEnv)(OrtEnv *);
} OrtApi;
""",
    "upstream's macros": """
struct OrtApi {
    void *CreateStatus, *GetErrorCode, *GetErrorMessage;
    ORT_API2_STATUS(CreateEnv, «parameter:int level, |»_In_ const char *id, _Outptr_ OrtEnv **out);
    void *reserved[«slot:88|89»];
    ORT_CLASS_RELEASE(Env);
};
""",
    "own declaring macros": """
#define ENTRY(name, ...) OrtStatus *(*name)(__VA_ARGS__)
#define SKIP(n) void *unused##n[n]
struct OrtApi {
    SKIP(3);
    ENTRY(CreateEnv, «parameter:int level, |»const char *id, OrtEnv **out);
    SKIP(«slot:88|89»);
    void (*ReleaseEnv)(OrtEnv *);
};
""",
    "casts": TYPES
    + """
void load(void) {
    void *const *api = (void *const *)open(0);
    Make create_env = (Make)api[3];
    auto release_env = reinterpret_cast<Drop>(api[«slot:92|93»]);
}
""",
    "bytes": TYPES
    + """
void load(void) {
    const char *api = (const char *)open(0);
    Make create_env = *(Make *)(api + 3 * sizeof(void *));
    Drop release_env;
    memcpy(&release_env, api + «slot:92|93» * sizeof(void *), sizeof release_env);
}
""",
    "calling macro": TYPES
    + """
#define SLOT_CREATE_ENV 3
#define SLOT_RELEASE_ENV «slot:92|93»
#define CALL(i, T) ((T)api[i])
static void **api;
void run(OrtEnv *env) {
    api = (void **)open(0);
    CALL(SLOT_CREATE_ENV, Make)(2, "id", &env);
    CALL(SLOT_RELEASE_ENV, Drop)(env);
}
""",
    "pasting macro": TYPES
    + """
enum { AT_CreateEnv = 3, AT_ReleaseEnv = «slot:92|93» };
static Make p_CreateEnv;
static Drop p_ReleaseEnv;
#define LOAD(name) do { *(void **)&p_##name = api[AT_##name]; } while (0)
void load(void) {
    void **api = (void **)open(0);
    LOAD(CreateEnv);
    LOAD(ReleaseEnv);
}
""",
    "X-macro": TYPES
    + """
#define ENTRIES(X) \\
    X(CreateEnv, 3, Make) \\
    X(ReleaseEnv, «slot:92|93», Drop)
#define NUMBER(name, slot, type) SLOT_##name = slot,
enum Slot { ENTRIES(NUMBER) };
#define LOAD(name, slot, type) name = (type)api[SLOT_##name];
void load(void) {
    void **api = (void **)open(0);
    ENTRIES(LOAD)
}
""",
    "templates": TYPES
    + """
namespace ort {
enum class Slot : size_t { CreateEnv = 3, ReleaseEnv = «slot:92|93» };
class Api {
  public:
    explicit Api(const void *table) : table_(static_cast<void *const *>(table)) {}
    template <typename F, Slot N> F get() const { return (F)table_[static_cast<size_t>(N)]; }
  private:
    void *const *table_;
};
}
void load() {
    ort::Api api(open(nullptr));
    auto a = api.get<Make, ort::Slot::CreateEnv>();
    auto b = api.get<Drop, ort::Slot::ReleaseEnv>();
}
""",
    "reference parameter": TYPES
    + """
struct Functions { Make createEnv = nullptr; Drop releaseEnv = nullptr; };
template <class F> void bind(const void *api, F &out, int slot) { out = ((F *)api)[slot]; }
void load() {
    Functions f;
    bind(open(0), f.createEnv, 3);
    bind(open(0), f.releaseEnv, «slot:92|93»);
}
""",
    "rows": TYPES
    + """
static Make create_env;
static Drop release_env;
struct Row { void **target; int slot; };
struct Row rows[] = {{(void **)&create_env, 3}, {.target = (void **)&release_env, .slot = «slot:92|93»}};
void load(void) {
    void **api = (void **)open(0);
    for (const auto &row : rows) *row.target = api[row.slot];
}
""",
}
STYLES = {style: START + body for style, body in BODIES.items()}
ENUMS = {
    "typedef": "typedef enum { ORT_LOGGING_LEVEL_VERBOSE, ORT_LOGGING_LEVEL_WARNING = «warning:2|3» } OrtLoggingLevel;",
    "enum class": "enum class OrtLoggingLevel : int { Verbose [[deprecated]] = 0, Info, Warning = «warning:2|3» };",
}
