/* What trace.c defines for the hooks and the tables, through which calls reach it. */

#pragma once

#include "trace.h"
#include "wrappers.h"

/* Each checks a call, forwards it and notes its results. `watch` finds `real` in the view. */
static Word watch(View *view, unsigned id, Word *arguments, const void *caller);
static Word watch_call(View *view, unsigned id, void *real, Word *arguments, const void *caller);

SELDOM static Word error_status(const View *view, const char *message);
