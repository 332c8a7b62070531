// The messages that a history's topics stand for.

import Foundation
import NotifyCore

protocol Labelled {
  var label: Label { get }
}

protocol NamedTopic: SendableMetatype {
  static var name: Notification.Name { get }
}

/// Topic 0 has this type's name.
extension RealCenter.Parcel: NotifyCenter.AsyncMessage, Labelled {
  typealias Subject = RealCenter.Screen
}

/// Its notification has the parcel where topics find it.
protocol ParcelMessage: Labelled {
  associatedtype Topic: NamedTopic
  var parcel: RealCenter.Parcel { get }
  init(parcel: RealCenter.Parcel)
}

extension ParcelMessage {
  var label: Label { parcel.label }
  var notification: Notification {
    Notification(name: Topic.name, userInfo: [NotifyEvent.dataKey: parcel])
  }

  init?(_ notification: Notification) {
    guard let parcel = notification.userInfo?[NotifyEvent.dataKey] as? RealCenter.Parcel else {
      return nil
    }
    self.init(parcel: parcel)
  }
}

extension RealCenter {
  enum Topic1: NamedTopic { static let name = Notification.Name("topic 1") }
  enum Topic2: NamedTopic { static let name = Notification.Name("topic 2") }

  struct MainActorParcel<Topic: NamedTopic>: NotifyCenter.MainActorMessage, ParcelMessage {
    typealias Subject = Screen
    static var name: Notification.Name { Topic.name }
    let parcel: Parcel

    static func makeMessage(_ notification: Notification) -> Self? { Self(notification) }
    static func makeNotification(_ message: Self) -> Notification { message.notification }
  }

  struct AsyncParcel<Topic: NamedTopic>: NotifyCenter.AsyncMessage, ParcelMessage {
    typealias Subject = Screen
    static var name: Notification.Name { Topic.name }
    let parcel: Parcel

    static func makeMessage(_ notification: Notification) -> Self? { Self(notification) }
    static func makeNotification(_ message: Self) -> Notification { message.notification }
  }

  func postMessage(_ parcel: Parcel, to topic: Int, from subject: Screen?) {
    func post<Message: NotifyCenter.AsyncMessage>(_ message: Message)
    where Message.Subject == Screen {
      if let subject { center.post(message, subject: subject) } else { center.post(message) }
    }
    func post<Topic: NamedTopic>(under _: Topic.Type) {
      guard Stage.here == .mainActor else { return post(AsyncParcel<Topic>(parcel: parcel)) }
      MainActor.assumeIsolated {
        let message = MainActorParcel<Topic>(parcel: parcel)
        if let subject { center.post(message, subject: subject) } else { center.post(message) }
      }
    }
    switch topic {
    case 0: post(parcel)
    case 1: post(under: Topic1.self)
    default: post(under: Topic2.self)
    }
  }
}
