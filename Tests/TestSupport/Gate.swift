import Foundation

/// Shut at first, and open for good once opened.
package final class Gate: Sendable {
  private let group: DispatchGroup = .init()
  private let openings: Log<Void> = .init()

  package init() {
    group.enter()
    openings.add(())
  }

  deinit { open() }

  package func open() {
    for _ in openings.take() { group.leave() }
  }

  package func wait() async {
    await withCheckedContinuation { waiter in group.notify(queue: .global()) { waiter.resume() } }
  }

  /// Holds the calling thread.
  package func block() { group.wait() }
}

/// The stack of a secondary thread on Apple's platforms, with room for a sanitizer's own use of it.
package let smallStack: Int = {
  let program: UnsafeMutableRawPointer? = dlopen(nil, RTLD_NOW)
  let isSanitized: Bool =
    dlsym(program, "__tsan_init") != nil || dlsym(program, "__asan_init") != nil
  return isSanitized ? 4 << 20 : 512 << 10
}()

/// Runs `body` on a new thread, where it may block without starving the other tests.
package func onThread<Result: Sendable>(
  stackSize: Int? = nil,
  _ body: @escaping @Sendable () -> Result
) async -> Result {
  await withCheckedContinuation { waiter in
    let thread: Thread = Thread { waiter.resume(returning: body()) }
    if let stackSize { thread.stackSize = stackSize }
    thread.start()
  }
}

/// Runs `body` on a new thread while the caller's thread, and so its actor, stays occupied.
package func blockingOnThread(_ body: @escaping @Sendable () -> Void) {
  let done: Gate = .init()
  Thread.detachNewThread {
    body()
    done.open()
  }
  done.block()
}

/// Runs `body` on `count` threads at once.
package func race(_ count: Int, _ body: @escaping @Sendable (Int) -> Void) async {
  await withTaskGroup { group in
    let arrivals: DispatchGroup = .init()
    for _ in 0..<count { arrivals.enter() }
    for index in 0..<count {
      group.addTask {
        await onThread {
          arrivals.leave()
          arrivals.wait()
          body(index)
        }
      }
    }
  }
}
