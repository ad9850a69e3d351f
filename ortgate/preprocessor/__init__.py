"""The C preprocessor: tokens, directives, macros and the grammar of `#if`.

It knows no build's flags and opens no file. `jni` and `verify` each decide which branches to take.
"""
