import NotifyCore

struct DownloadStep: Sendable {
  var file: String
  var percent: Int
}

extension NotifyTopic<DownloadStep> {
  static let progress: NotifyTopic = .init(name: "download.progress")
}

/// Lists the downloads, and draws each no more often than anyone could read.
@MainActor final class DownloadsScreen {
  private let center: NotifyCenter = .default

  init() {
    // An app would take a tenth of a second. With this long, a slow machine prints the same.
    center.observe(.progress.throttled(for: .seconds(10)).per(\.file), owner: self) {
      (self, step) in
      self.draw(step)
    }
  }

  func didDisappear() { center.pause(self) }

  func willAppear() { center.resume(self) }

  private func draw(_ step: DownloadStep) {
    print("  downloads: \(step.file) is at \(step.percent)%")
  }
}
