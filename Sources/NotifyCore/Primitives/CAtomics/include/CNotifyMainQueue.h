// Marks the main queue. Swift's own API for this takes several times as long to read a mark.

#ifndef C_NOTIFY_MAIN_QUEUE_H
#define C_NOTIFY_MAIN_QUEUE_H

#include <dispatch/dispatch.h>
#include <stdbool.h>

// Odd, and so no object's address. Every copy of this package may set it.
#define NOTIFY_MAIN_QUEUE_KEY ((void *)0x6e74666d)

static inline void notify_mark_main_queue(void) {
  dispatch_queue_set_specific(dispatch_get_main_queue(), NOTIFY_MAIN_QUEUE_KEY, NOTIFY_MAIN_QUEUE_KEY, 0);
}

static inline bool notify_is_on_marked_queue(void) { return dispatch_get_specific(NOTIFY_MAIN_QUEUE_KEY) != 0; }

#undef NOTIFY_MAIN_QUEUE_KEY

#endif
