"""JNI: Java classes, native glue, and the check between them."""
