import Foundation
import NotifyCore
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2)), .watchdog) struct SystemNotificationTests {
  @Test func defaultCenterHearsUserDefaults() throws {
    let defaults = try ScratchDefaults()
    let heard = NotifyCenter.default.collect(
      .named(UserDefaults.didChangeNotification),
      from: defaults.defaults
    )
    defaults.change()
    #expect(heard.values.map { $0.sender as? UserDefaults } == [defaults.defaults])
  }

  @MainActor @Test(.timeLimit(.minutes(1))) func defaultCenterDecodesAFileHandlesRead() async throws
  {
    let topic = NotifyTopic<Data>(decoding: FileHandle.readCompletionNotification) {
      $0.userInfo?[NSFileHandleNotificationDataItem] as? Data
    }
    let heard = NotifyCenter.default.collect(topic)
    // Foundation posts from the run loop of the thread that drains the main queue. On Linux that
    // thread can change, which strands the notification, so this reads until one comes through.
    while heard.values.isEmpty, !Task.isCancelled {
      let pipe = Pipe()
      try pipe.fileHandleForWriting.write(contentsOf: Data("hello".utf8))
      try pipe.fileHandleForWriting.close()
      pipe.fileHandleForReading.readInBackgroundAndNotify()
      for _ in 0..<50 where heard.values.isEmpty {
        turnRunLoop()
        await Task.yield()
      }
    }
    #expect(heard.values.first == Data("hello".utf8))
  }

  private func turnRunLoop() {
    // A run loop with nothing to wait for doesn't turn.
    let timer = Timer.scheduledTimer(withTimeInterval: 0.001, repeats: false) { _ in }
    _ = RunLoop.current.run(mode: .default, before: .now + 0.001)
    timer.invalidate()
  }
}
