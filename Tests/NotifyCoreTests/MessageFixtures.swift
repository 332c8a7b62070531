import Foundation
import NotifyCore
import TestSupport

struct DidSave: NotifyCenter.MainActorMessage {
  typealias Subject = Probe
  let revision: Int
}

struct DidSync: NotifyCenter.AsyncMessage {
  typealias Subject = Probe
  let revision: Int
}

/// Its conversions leave out `note`, so that shows whether it was converted.
struct DidCount: NotifyCenter.MainActorMessage, Equatable {
  typealias Subject = Probe
  static let name = Notification.Name.number

  let count: Int
  var note = ""

  static func makeMessage(_ notification: Notification) -> Self? {
    MainActor.assertIsolated()
    return (notification.userInfo?["count"] as? Int).map { Self(count: $0) }
  }

  static func makeNotification(_ message: Self) -> Notification {
    Notification(name: .other, object: "ignored", userInfo: ["count": message.count])
  }
}

/// The same, for any thread.
struct DidTally: NotifyCenter.AsyncMessage, Equatable {
  typealias Subject = Probe
  static let name = Notification.Name.number

  let count: Int
  var note = ""

  static func makeMessage(_ notification: Notification) -> Self? {
    (notification.userInfo?["count"] as? Int).map { Self(count: $0) }
  }

  static func makeNotification(_ message: Self) -> Notification {
    Notification(name: .other, object: "ignored", userInfo: ["count": message.count])
  }
}

extension NotifyCenter.MessageIdentifier where Self == NotifyCenter.BaseMessageIdentifier<DidSave> {
  static var didSave: Self { .init() }
}

extension NotifyCenter.MessageIdentifier where Self == NotifyCenter.BaseMessageIdentifier<DidSync> {
  static var didSync: Self { .init() }
}
