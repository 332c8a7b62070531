import Foundation

/// A thread that can be joined, which also waits for its exit destructors.
struct JoinableThread {
  private final class Body {
    let run: () -> Void

    init(_ run: @escaping () -> Void) { self.run = run }
  }

  private(set) var handle: pthread_t = pthread_t()

  init(_ body: @escaping @Sendable () -> Void) {
    let status: Int32 = pthread_create(
      &handle,
      nil,
      { body in
        if let body { Unmanaged<Body>.fromOpaque(body).takeRetainedValue().run() }
        return nil
      },
      Unmanaged.passRetained(Body(body)).toOpaque()
    )
    check(status == 0, "pthread_create returned \(status)")
  }

  func join() { pthread_join(handle, nil) }
}

/// Releases `object` from a destructor, when the calling thread exits.
func releaseAtThreadExit(_ object: AnyObject) {
  pthread_setspecific(exitKey, Unmanaged.passRetained(object).toOpaque())
}

private let exitKey: pthread_key_t = {
  var key: pthread_key_t = 0
  pthread_key_create(&key) { $0.map { Unmanaged<AnyObject>.fromOpaque($0).release() } }
  return key
}()

/// Blocks the calling thread until `work` is done.
func wait(
  fileID: StaticString = #fileID,
  line: UInt = #line,
  for work: @escaping @Sendable () async -> Void
) {
  let done: DispatchSemaphore = .init(value: 0)
  Task.detached {
    await work()
    done.signal()
  }
  check(
    done.wait(timeout: .now() + 120) == .success,
    "the async work at \(fileID):\(line) did not finish"
  )
}
