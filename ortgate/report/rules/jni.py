"""The rules of `ortgate jni`."""

from ortgate.report.rules import Rule

MISSING_IMPLEMENTATION = Rule(
    "missing-implementation",
    "error",
    "A native method has no function with its mangled name, and no RegisterNatives entry.",
    "The first call throws UnsatisfiedLinkError.",
    "Give the function the name that the JVM looks for. `javac -h` writes the right prototypes.",
    title="{subject} has no native implementation",
)
ORPHAN_FUNCTION = Rule(
    "orphan-function",
    "warning",
    "A Java_ function belongs to no native method of the classes that were given.",
    "The JVM never calls it: the method was renamed or removed, or its class was not given.",
    "Remove or rename the function, or add its class with --java.",
    title="{subject} has no native method",
)
WRONG_LINKAGE = Rule(
    "wrong-linkage",
    "error",
    "A Java_ function is static, inline, or C++ without C linkage, so its name is not exported.",
    "The first call throws UnsatisfiedLinkError.",
    'Declare it extern "C" JNIEXPORT, or match its prototype in the generated header.',
    title="the function for {subject} is not exported",
)
SHARED_OVERLOAD = Rule(
    "shared-overload",
    "warning",
    "Overloads of a native method all link to one function, which has the short name.",
    "The JVM tries the short name first, so that function gets the calls of every overload.",
    "Give each overload its long name, which ends with its parameter types.",
    title="the overloads of {subject} share one function",
)
WRONG_NATIVE_SIGNATURE = Rule(
    "wrong-native-signature",
    "error",
    "A function's parameters or result differ from its native method's.",
    "The JVM does not check: the function reads the wrong values, or returns garbage.",
    "Take JNIEnv*, then the jobject or jclass, then the method's parameters.",
    title="the function for {subject} has the wrong signature",
)
LOOSE_NATIVE_SIGNATURE = Rule(
    "loose-native-signature",
    "warning",
    "A function differs from its native method in a way that does no harm on this platform. It "
    "has another kind of result or receiver, a pointer or a C long for an integer of a fixed "
    "width, or an unused last parameter.",
    "The call works until the value is used, or the function is built for another platform.",
    "Declare the function as `javac -h` writes it.",
)
LOOSE_RESULT = LOOSE_NATIVE_SIGNATURE.in_case(
    "loose-result",
    "the function for {subject} declares another result",
    "Declare the result that `javac -h` writes.",
    formerly=WRONG_NATIVE_SIGNATURE.id,
)
LOOSE_RECEIVER = LOOSE_NATIVE_SIGNATURE.in_case(
    "loose-receiver",
    "the function for {subject} declares another receiver",
    "Take a jclass for a static method, and a jobject for any other.",
    formerly=WRONG_NATIVE_SIGNATURE.id,
)
UNPORTABLE_TYPE = LOOSE_NATIVE_SIGNATURE.in_case(
    "unportable-type",
    "the function for {subject} uses an unportable type",
    "Use jlong or jint, and cast inside the function.",
    formerly=WRONG_NATIVE_SIGNATURE.id,
)
EXTRA_PARAMETER = LOOSE_NATIVE_SIGNATURE.in_case(
    "extra-parameter",
    "the function for {subject} has an extra parameter",
    "Remove the parameter, or pass it from Java.",
)
WRONG_REGISTRATION = Rule(
    "wrong-registration",
    "error",
    "A RegisterNatives entry matches no native method, or the count is larger than the table.",
    "RegisterNatives throws NoSuchMethodError, and the entries after it stay unbound.",
    "Match the method's name and descriptor, which `javap -s -p` prints.",
    title="{subject} is registered wrongly",
)
MISSING_CLASS = Rule(
    "missing-class",
    "error",
    "FindClass names a class that does not exist. It is a warning where the glue expects that "
    "and clears the exception.",
    "FindClass throws NoClassDefFoundError and returns NULL, and using the NULL crashes the JVM.",
    "Spell the name with slashes, and with $ before a nested class: a/b/Outer$Inner. "
    "For a shrunk build, see --keep-rules.",
    title="FindClass cannot find {subject}",
)
MISSING_FIELD = Rule(
    "missing-field",
    "error",
    "A class has no field with the name, descriptor and staticness that the glue looks up.",
    "The look-up throws NoSuchFieldError and returns NULL.",
    "Match the declaration, which `javap -s -p` prints. For a shrunk build, see --keep-rules.",
    title="the field {subject} cannot be found",
)
MISSING_METHOD = Rule(
    "missing-method",
    "error",
    "A class has no method with the name, descriptor and staticness that the glue looks up. "
    "ThrowNew looks up a constructor.",
    "The look-up throws NoSuchMethodError and returns NULL.",
    "Match the declaration, which `javap -s -p` prints. For a shrunk build, see --keep-rules.",
    title="the method {subject} cannot be found",
)
WRONG_ACCESSOR = Rule(
    "wrong-accessor",
    "error",
    "A field or method ID is used with a function for another type or staticness, with too "
    "few arguments or one of another kind, or on a class in place of an object or the reverse. "
    "It is a warning for an integer of another width.",
    "The glue reads or writes the wrong bytes. With -Xcheck:jni or on Android, the VM may abort.",
    "Use the JNI function for the member's type and staticness, and pass all its arguments.",
    title="the ID of {subject} is used wrongly",
)
STALE_REFERENCE = Rule(
    "stale-reference",
    "error",
    "A class from FindClass or GetObjectClass is kept in a global or a static without "
    "NewGlobalRef, and a later native call uses it.",
    "A local reference ends with its native call. The later one gets another object, or crashes.",
    "Keep the result of NewGlobalRef instead.",
    title="{subject} outlives its local reference",
)
UNCHECKED_GLUE = Rule(
    "unchecked-glue",
    "note",
    "Something could not be followed, or belongs to a package that was not given. These notes "
    "are shown with --verbose.",
    "It may be right or wrong.",
    "Add the missing classes with --java, or the missing headers with --native.",
    title="{subject} is unchecked",
)
