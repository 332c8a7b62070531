// C11 atomic operations on 64-bit words. Swift's own atomics need iOS 18.
//
// Each is sequentially consistent unless its name says otherwise.

#ifndef C_NOTIFY_ATOMICS_H
#define C_NOTIFY_ATOMICS_H

#include <stdint.h>

#define NOTIFY_INLINE static inline __attribute__((always_inline))

NOTIFY_INLINE uint64_t notify_atomic_load(const uint64_t *_Nonnull word) {
  return __atomic_load_n(word, __ATOMIC_SEQ_CST);
}

NOTIFY_INLINE uint64_t notify_atomic_load_acquiring(const uint64_t *_Nonnull word) {
  return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

NOTIFY_INLINE uint64_t notify_atomic_load_relaxed(const uint64_t *_Nonnull word) {
  return __atomic_load_n(word, __ATOMIC_RELAXED);
}

NOTIFY_INLINE void notify_atomic_store(uint64_t *_Nonnull word, uint64_t value) {
  __atomic_store_n(word, value, __ATOMIC_SEQ_CST);
}

NOTIFY_INLINE void notify_atomic_store_releasing(uint64_t *_Nonnull word, uint64_t value) {
  __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

NOTIFY_INLINE void notify_atomic_fence_acquiring(void) { __atomic_thread_fence(__ATOMIC_ACQUIRE); }

// The following return the value that the word had.

NOTIFY_INLINE uint64_t notify_atomic_exchange(uint64_t *_Nonnull word, uint64_t value) {
  return __atomic_exchange_n(word, value, __ATOMIC_SEQ_CST);
}

NOTIFY_INLINE uint64_t notify_atomic_compare_exchange(uint64_t *_Nonnull word, uint64_t expected,
                                                      uint64_t desired) {
  __atomic_compare_exchange_n(word, &expected, desired, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  return expected;
}

NOTIFY_INLINE uint64_t notify_atomic_add(uint64_t *_Nonnull word, uint64_t amount) {
  return __atomic_fetch_add(word, amount, __ATOMIC_SEQ_CST);
}

NOTIFY_INLINE uint64_t notify_atomic_or(uint64_t *_Nonnull word, uint64_t bits) {
  return __atomic_fetch_or(word, bits, __ATOMIC_SEQ_CST);
}

#undef NOTIFY_INLINE

#endif
