"""C macros that only their expansion explains."""

import pytest

GET = "$READ\nenum { AT_Run = «9|10», AT_ReleaseEnv = 92 };\n#define GET(name) api[AT_##name]\n"
SOURCES = {
    "pasting": GET + "void go(void) { void *run = GET(Run); }",
    "in a cast": GET + "void go(void *env) { GET(Run); ((void (*)(void *))GET(ReleaseEnv))(env); }",
    "in a constant": GET + "#define RUN GET(Run)\nvoid go(void) { void *run = RUN; }",
    "five deep": GET
    + "#define G4(n) G3(n)\n#define G3(n) G2(n)\n#define G2(n) G1(n)\n#define G1(n) GET(n)\n"
    "void go(void) { void *run = G4(Run); }",
    "through CAT": """
        $READ
        #define AT_Run «9|10»
        #define AT_ReleaseEnv 92
        #define CAT_(a, b) a ## b
        #define CAT(a, b) CAT_(a, b)
        #define PREFIX AT_
        #define GET(name) api[CAT(PREFIX, name)]
        void go(void) { void *run = GET(Run); }""",
    "calling": """
        $READ
        enum { AT_Run = «9|10», AT_ReleaseEnv = 92 };
        typedef void (*ReleaseEnv_fn)(void *);
        #define CALL(name, rest...) ((name##_fn)api[AT_##name])(rest)
        void go(void *env) { CALL(ReleaseEnv, env); void *run = api[AT_Run]; }""",
    "into a helper": """
        $READ
        #define AT_Run «9|10»
        #define AT_ReleaseEnv 92
        static void *entry(int at, const char *name) { return api[at]; }
        #define GET(name) entry(AT_##name, #name)
        void go(void) { void *run = GET(Run); }""",
    "number as argument": """
        $READ
        static void *p_Run;
        #define LOAD(name, at) do { p_##name = api[at]; } while (0)
        void go(void) { LOAD(Run, /* é */
                             «9|10»); }""",
    "own semicolon": """
        $READ
        #define LOAD(name, at) fns.name = api[at];
        void go(void) {
            LOAD(ReleaseEnv, 92)
            LOAD(Run, «9|10»)
            LOAD(CreateEnv, 3)
        }""",
    "own braces": """
        $READ
        enum { SLOT_Run = «9|10», SLOT_ReleaseEnv = 92 };
        #define GETTER(name) static void *get_##name(void) { return api[SLOT_##name]; }
        GETTER(Run)
        GETTER(ReleaseEnv)""",
    "by build": """
        $READ
        #ifdef NEW
        #define LOAD(name) fns.name = api[9]
        #else
        #define LOAD(name) fns.name = api[«9|10»]
        #endif
        void go(void) { LOAD(Run); }""",
    "defined again": """
        $READ
        #define LOAD(name) fns.name = api[92]
        void first(void) { LOAD(ReleaseEnv); }
        #undef LOAD
        #define LOAD(name) fns.name = api[«9|10»]
        void second(void) { LOAD(Run); }""",
    "a list for each build": """
        $READ
        #ifdef OLD
        #define CALLS(X) X(CreateEnv, 3) X(Run, «9|10»)
        #else
        #define CALLS(X) X(CreateEnv, 3) X(Run, 9) X(ReleaseEnv, 92)
        #endif
        #define ROW(name, at) SLOT_##name = at,
        enum { CALLS(ROW) };""",
    "list with no parameter": """
        $READ
        #define CALLS X(CreateEnv, 3) X(Run, «9|10») X(ReleaseEnv, 92)
        #define X(name, at) SLOT_##name = at,
        enum { CALLS };
        #undef X
        #define X(name, at) fns.name = api[SLOT_##name];
        void go(void) { CALLS }""",
    "list of getters": """
        $READ
        #define CALLS(X) X(Run, «9|10») X(ReleaseEnv, 92)
        #define GETTER(name, at) static void load_##name(void) { void *name = api[at]; }
        CALLS(GETTER)""",
    "only way to the table": """
        extern const struct Base *OrtGetApiBase(void);
        #define LOAD(name, at) fns.name = ((void **)OrtGetApiBase()->GetApi(17))[at]
        void go(void) { LOAD(Run, «9|10»); }""",
}
UNEXPANDED = {
    "used in another file": """
        #include "api.h"
        void other(void) { void *run = GET(Run); }
        --- api.h
        typedef struct { const void *(*GetApi)(uint32_t); } Base;
        extern const Base *OrtGetApiBase(void);
        static void **api;
        void start(void) { api = (void **)OrtGetApiBase()->GetApi(17); }
        enum { AT_CreateEnv = 3 };
        #define GET(name) api[AT_##name]
        void go(void) { void *create_env = GET(CreateEnv); }""",
    "never used": GET,
    "unknown name": GET + "void go(void) { GET(Run); void *run = GET(Elsewhere); }",
    "not parsed as a call": GET + "void go(void) { GET(Run); }\nstruct S { int GET(Other); };",
    "list in a switch": GET + "#define ALL(X) X(Run) X(ReleaseEnv)\n#define KEEP(n) keep(GET(n));\n"
    "void go(int n) { switch (n) { case 1: ALL(KEEP) break; } }",
    "past the limit": GET
    + "#define B0(n) GET(n)\n"
    + "".join(f"#define B{n + 1}(n) {f'B{n}(n), ' * 30}0\n" for n in range(5))
    + "void go(void) { void *run = B5(Run); }",
}


@pytest.mark.parametrize("kind", SOURCES)
def test_each_use_is_checked(passes, kind):
    outcome = passes("ort.c", SOURCES[kind], "--strict")
    assert outcome.json["checked"]["unchecked"] == 0


@pytest.mark.parametrize("kind", SOURCES)
def test_fix_mends_the_number_where_it_is_written(binding, fails, kind):
    right = binding("ort.c", SOURCES[kind]).files
    fails("ort.c", "Run", SOURCES[kind])
    wrong = binding("ort.c", SOURCES[kind], wrong=True)
    outcome = wrong.verify("--fix")
    assert wrong.saved() == right, wrong.story(outcome)


def test_statements_without_semicolons_from_another_file_are_followed(fails):
    source = """
        #include "load.h"
        $READ
        void go(void) {
            LOAD(a, 92)
            LOAD(b, 10)
            LOAD(c, 3)
        }
        --- load.h
        #define LOAD(to, at) keep(&to, api[at]);"""
    assert "OrtApi[10]" in fails("ort.c", "seen", source).out


def test_fields_from_a_macro_that_is_not_expanded_are_admitted(binding):
    source = "#define WORD(n) long long n;\nstruct OrtApi { void *CreateStatus; WORD(a) WORD(b)\n"
    outcome = binding("ort.c", source + "void *CreateEnv, *CreateEnvWithCustomLogger; };").verify()
    assert (outcome.code, outcome.brief("error")) == (0, [])


def test_a_pasted_number_is_checked_and_not_fixed(binding):
    wrong = binding("ort.c", "$READ\n#define AT(a, b) a##b\n#define SLOT_RUN AT(1, 0)")
    outcome = wrong.verify("--fix")
    assert (outcome.brief("error"), wrong.saved()) == ([("wrong-slot", "OrtApi.Run")], wrong.files)


@pytest.mark.parametrize("kind", UNEXPANDED)
def test_a_use_that_is_not_expanded_is_admitted(binding, kind):
    right = binding("ort.c", UNEXPANDED[kind])
    outcome = right.verify("--strict")
    assert {rule for rule, _ in outcome.brief()} == {"unreadable-pin"}, right.story(outcome)
