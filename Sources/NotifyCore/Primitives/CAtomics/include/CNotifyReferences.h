// Counts an object's references from C, where passing it adds none.

#ifndef C_NOTIFY_REFERENCES_H
#define C_NOTIFY_REFERENCES_H

#ifdef __APPLE__
#include <CoreFoundation/CoreFoundation.h>
#include <stdbool.h>
#include <stdint.h>

// An object that is in an autorelease pool, or is never freed, has more.
static inline bool notify_has_one_reference(uintptr_t address) {
  return address != 0 && CFGetRetainCount((CFTypeRef)address) == 1;
}
#endif

#endif
