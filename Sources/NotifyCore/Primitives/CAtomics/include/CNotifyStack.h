// Where the calling thread is in its stack, which grows downwards. Swift sees neither address.

#ifndef C_NOTIFY_STACK_H
#define C_NOTIFY_STACK_H

#include <pthread.h>
#include <stdint.h>

#ifndef __APPLE__
// The system's header declares it only with _GNU_SOURCE.
int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes);
#endif

// Not a local's address, which AddressSanitizer moves to the heap.
static inline uintptr_t notify_stack_position(void) { return (uintptr_t)__builtin_frame_address(0); }

typedef struct {
  // The lowest address.
  uintptr_t limit;
  uintptr_t size;
} notify_stack_bounds;

// Both are zero if the system doesn't say.
static inline notify_stack_bounds notify_current_stack(void) {
#ifdef __APPLE__
  pthread_t thread = pthread_self();
  uintptr_t size = pthread_get_stacksize_np(thread);
  return (notify_stack_bounds){(uintptr_t)pthread_get_stackaddr_np(thread) - size, size};
#else
  pthread_attr_t attributes;
  void *limit = 0;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &limit, &size);
    pthread_attr_destroy(&attributes);
  }
  return (notify_stack_bounds){(uintptr_t)limit, size};
#endif
}

#endif
