"""Bindings in PHP, in each common style."""

FILE = "Ort.php"
START = """<?php
namespace Acme;
final class Library {
    public const VERSION = 17;
    private static ?\\FFI $ffi = null;
    public static function ffi(): \\FFI {
        return self::$ffi ??= \\FFI::cdef('
            typedef struct OrtEnv OrtEnv;
            typedef struct OrtApiBase { const struct OrtApi *(*GetApi)(uint32_t); } OrtApiBase;
            const OrtApiBase *OrtGetApiBase(void);' . HEADER, 'libonnxruntime.so');
    }
    public static function api() {
        return (self::ffi()->OrtGetApiBase()[0]->GetApi)(self::VERSION);
    }
}
"""
BODIES = {
    "mirror": """
const HEADER = <<<C
    struct OrtApi {
        void *CreateStatus;
        «field:void *GetErrorCode;|»
        void *GetErrorMessage;
        void *({$convention} *CreateEnv)(«parameter:int level, |»const char *id, OrtEnv **out);
        void *reserved[«slot:88|89»];
        void (*ReleaseEnv)(OrtEnv *);
    };
    C;
function drop($env) { (Library::api()[0]->ReleaseEnv)($env); }
""",
    "joined strings": """
define('HEADER', 'struct OrtApi {' . "void *reserved[3];\\n"
    . 'void *(*CreateEnv)(«parameter:int level, |»const char *id, OrtEnv **out);'
    . 'void *unused[«slot:88|89»];' . 'void (*ReleaseEnv)(OrtEnv *);' . '};');
""",
    "casts": """
function load() {
    $ffi = Library::ffi();
    $table = $ffi->cast('void **', Library::api());
    $createEnv = $ffi->cast('void *(*)(«parameter:int level, |»const char *id, void **out)', $table[3]);
    $releaseEnv = \\FFI::cast("void (*)(void *)", $table[«slot:92|93»]);
}
""",
    "helper and typedefs": """
const HEADER = <<<'C'
    typedef void *(*Make)(«parameter:int level, |»const char *id, OrtEnv **out);
    typedef void (*Drop)(OrtEnv *);
    C;
class Api {
    private const SLOTS = ['CreateEnv' => 3, 'ReleaseEnv' => «slot:92|93»];
    public function __construct(private $table) {}
    public function entry(string $name, string $type) {
        return Library::ffi()->cast($type, $this->table[self::SLOTS[$name]]);
    }
}
$api = new Api(Library::ffi()->cast('void **', Library::api()));
$api->entry('CreateEnv', 'Make');
$api->entry(type: 'Drop', name: 'ReleaseEnv');
""",
}
STYLES = {style: START + body for style, body in BODIES.items()}
ENUMS = {
    "backed": "enum OrtLoggingLevel: int { case Verbose = 0; case Info = 1; case Warning = «warning:2|3»; }",
    "in a string": "$more = 'enum OrtLoggingLevel { ORT_LOGGING_LEVEL_WARNING = «warning:2|3» };';",
}
