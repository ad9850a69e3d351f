#include <jni.h>

#define COUNTER(method) Java_demo_Counter_##method

JNIEXPORT void JNICALL COUNTER(add)(JNIEnv *env, jobject self, jint amount, jobject listener) {
  jclass counter = (*env)->GetObjectClass(env, self);
  jfieldID field = (*env)->GetFieldID(env, counter, "total", "J");
  jlong total = (*env)->GetLongField(env, self, field) + amount;
  (*env)->SetLongField(env, self, field, total);

  jclass callback = (*env)->FindClass(env, "demo/Counter$Listener");
  jmethodID changed = (*env)->GetMethodID(env, callback, "changed", "(J)V");
  (*env)->CallVoidMethod(env, listener, changed, total);
}

JNIEXPORT jstring JNICALL COUNTER(version)(JNIEnv *env, jclass counter) {
  return (*env)->NewStringUTF(env, "1.0");
}
