// A VersionedList with two readers and one writer, under the C++ memory model, for Relacy.
//
// snapshot.pml takes every step to be sequentially consistent. This has the orderings that the code
// has, and so covers Arm. Relacy reports any two accesses to a `var` that they leave unordered.
//
// Each of these weakens one step, and must make it fail:
//   -DRELAXED_LINK       a node's `next` doesn't publish the node behind it
//   -DRELEASING_SLOT     the confirming load may pass the store to the hazard slot
//   -DNO_SPARE_FENCE     an idle snapshot is reused on a relaxed check alone
//   -DNO_RETIRED_FENCE   a retired snapshot is taken for gone on a relaxed check alone
//   -DNO_KEPT_USE        a removed element is not kept in use for older snapshots

#include <relacy/relacy.hpp>

using rl::mo_acquire, rl::mo_relaxed, rl::mo_release, rl::mo_seq_cst;

#ifdef RELAXED_LINK
const auto linking = mo_relaxed, following = mo_relaxed;
#else
const auto linking = mo_release, following = mo_acquire;
#endif

#ifdef RELEASING_SLOT
const auto filling = mo_release;
#else
const auto filling = mo_seq_cst;
#endif

const int readerCount = 2, lastVersion = 4, never = 99;

// The elements that each version has, one bit each: 1 and 2 are added, 1 is removed, and 3 is added.
const int contents[lastVersion + 1] = {0, 0b0010, 0b0110, 0b0100, 0b1100};

// ListElement.
struct Element {
  rl::atomic<int> uses;
  rl::var<bool> hasClosure;

  void make() {
    uses($).store(1, mo_relaxed);
    hasClosure($) = true;
  }

  void call() { RL_ASSERT(hasClosure($) == true); }

  bool beginUse() {
    int old = uses($).load(mo_seq_cst);
    while (old > 0) {
      if (uses($).compare_exchange_strong(old, old + 1, mo_seq_cst)) return true;
    }
    return false;
  }

  void endUse() {
    if (uses($).fetch_sub(1, mo_seq_cst) == 1) hasClosure($) = false;
  }
};

struct Node {
  rl::var<Element*> element;
  rl::atomic<Node*> next;
  rl::atomic<int> removedAt;
};

// Its references are counted with the orderings of Swift's runtime.
struct Snapshot {
  rl::atomic<int> references;
  rl::var<bool> isAlive;
  rl::var<Node*> end;
  rl::var<int> version;
  rl::var<Element*> keptInUse;

  void make() {
    references($).store(1, mo_relaxed);
    isAlive($) = true;
    keptInUse($) = nullptr;
  }

  void retain() { references($).fetch_add(1, mo_relaxed); }

  bool loadWeakReference() {
    int old = references($).load(mo_relaxed);
    while (old > 0) {
      if (references($).compare_exchange_strong(old, old + 1, mo_relaxed)) return true;
    }
    return false;
  }

  void release() {
    if (references($).fetch_sub(1, mo_release) > 1) return;
    rl::atomic_thread_fence(mo_acquire, $);
    isAlive($) = false;
    if (Element* element = keptInUse($)) element->endUse();
  }
};

struct List : rl::test_suite<List, readerCount + 1> {
  Element elements[4];
  Node nodes[4];
  Snapshot snapshots[lastVersion];
  rl::atomic<Snapshot*> published, slots[readerCount];

  // The writer's own.
  int snapshotCount, retiredCount, filledCount;
  Snapshot *spare, *retired[lastVersion];

  void before() {
    snapshotCount = retiredCount = filledCount = 0;
    spare = nullptr;
    published($).store(nullptr, mo_relaxed);
    for (auto& slot : slots) slot($).store(nullptr, mo_relaxed);
    add(1, 1);
  }

  void thread(unsigned index) {
    if (index == readerCount) {
      add(2, 2);
      remove(1, 3);
      add(3, 4);
      return;
    }
    post(slots[index]);
    // A queued call has no snapshot, and begins a use of its own.
    if (index == 0 && elements[1].beginUse()) {
      elements[1].call();
      elements[1].endUse();
    }
    post(slots[index]);
  }

  void after() { RL_ASSERT(elements[1].hasClosure($) == false); }

  // AtomicReference.borrow, and NodeCursor.
  void post(rl::atomic<Snapshot*>& slot) {
    Snapshot* snapshot;
    while (true) {
      snapshot = published($).load(mo_seq_cst);
      slot($).store(snapshot, filling);
      if (published($).load(mo_seq_cst) == snapshot) break;
      endLoan(slot, snapshot);
    }
    RL_ASSERT(snapshot->isAlive($) == true);
    Node* end = snapshot->end($);
    int version = snapshot->version($), called = 0;
    for (Node* node = nodes; node; node = node->next($).load(following)) {
      if (node >= end || node->removedAt($).load(mo_relaxed) <= version) continue;
      Element* element = node->element($);
      element->call();
      called |= 1 << (element - elements);
    }
    RL_ASSERT(called == contents[version]);
    endLoan(slot, snapshot);
  }

  void endLoan(rl::atomic<Snapshot*>& slot, Snapshot* snapshot) {
    if (!slot($).exchange(nullptr, mo_seq_cst)) snapshot->release();
  }

  // ListWriter, from here on.
  void add(int element, int version) {
    Node* node = &nodes[filledCount++];
    elements[element].make();
    node->element($) = &elements[element];
    node->next($).store(nullptr, mo_relaxed);
    node->removedAt($).store(never, mo_relaxed);
    if (node > nodes) node[-1].next($).store(node, linking);
    publish(version, nullptr);
  }

  void remove(int element, int version) {
    nodes[element - 1].removedAt($).store(version, mo_release);
    publish(version, &elements[element]);
    elements[element].endUse();
  }

  void publish(int version, Element* removed) {
    Snapshot* fresh = spare;
    if (!fresh) (fresh = &snapshots[snapshotCount++])->make();
    spare = nullptr;
    fresh->end($) = nodes + filledCount;
    fresh->version($) = version;
    Snapshot* old = published($).exchange(fresh, mo_seq_cst);
    if (!old) return;
    settleLoans(old);
    bool isIdle = old->references($).load(mo_relaxed) == 1;
    if (isIdle) {
#ifndef NO_SPARE_FENCE
      rl::atomic_thread_fence(mo_acquire, $);
#endif
      spare = old;
    } else {
      retired[retiredCount++] = old;
    }
    keepForReaders(removed);
    if (!isIdle) old->release();
  }

  void settleLoans(Snapshot* old) {
    for (auto& slot : slots) {
      Snapshot* found = slot($).load(mo_seq_cst);
      if (found != old) continue;
      old->retain();
      if (!slot($).compare_exchange_strong(found, nullptr, mo_seq_cst)) old->release();
    }
  }

  void keepForReaders(Element* removed) {
    for (int index = 0; index < retiredCount; index++) {
      Snapshot* snapshot = retired[index];
      if (!snapshot->loadWeakReference()) {
#ifndef NO_RETIRED_FENCE
        rl::atomic_thread_fence(mo_acquire, $);
#endif
        continue;
      }
#ifndef NO_KEPT_USE
      if (removed && removed->beginUse()) snapshot->keptInUse($) = removed;
#endif
      snapshot->release();
    }
  }
};

int main() {
  rl::test_params parameters;
  parameters.iteration_count = 1000000;
  return rl::simulate<List>(parameters) ? 0 : 1;
}
