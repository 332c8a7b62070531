// Lets copies of this package in one process find each other. They share no symbol, but they share the
// main queue, whose keys are only compared. Swift's own API takes no constant key.

#ifndef C_NOTIFY_COPIES_H
#define C_NOTIFY_COPIES_H

#include <dispatch/dispatch.h>

// Every version must keep this type, and the key below.
typedef void (*notify_copy_callback)(void);

// Returns the callback of the copy that came first. If there is none, `own` becomes that.
static inline notify_copy_callback _Nullable notify_register_copy(notify_copy_callback _Nonnull own) {
  // Odd, and so no object's address.
  const void *key = (const void *)0x6e746679;
  void *first = dispatch_queue_get_specific(dispatch_get_main_queue(), key);
  if (!first) dispatch_queue_set_specific(dispatch_get_main_queue(), key, (void *)own, 0);
  return (notify_copy_callback)first;
}

#endif
