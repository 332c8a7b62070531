#pragma once

#include <pthread.h>
#include <stdbool.h>

/// The bytes that the process has allocated and not freed.
long heap_bytes_in_use(void);

/// Stops `thread` at whatever instruction it has reached, and returns once it is stopped.
/// One thread at a time.
void suspend_thread(pthread_t thread);

/// Lets the suspended thread go on.
void resume_thread(void);

/// Whether `thread` has one of glibc's allocation functions on its stack right now.
bool thread_is_in_allocator(pthread_t thread);

/// Calls `work`. Callgrind knows this function by its name, and counts what the thread does inside it.
void counted_work(void (*_Nonnull work)(const void *_Nonnull), const void *_Nonnull context);

/// Keeps the calling thread on the process's first or second core, or frees it again for -1.
void pin_to_core(int index);
