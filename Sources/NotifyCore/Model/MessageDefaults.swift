import Foundation

extension NotifyCenter.MainActorMessage {
  /// The type's full name.
  public static var name: Notification.Name { MessageName.defaultName(of: self) }

  /// Returns nil.
  @MainActor public static func makeMessage(_ notification: Notification) -> Self? { nil }

  /// Returns a notification with no `userInfo`.
  @MainActor public static func makeNotification(_ message: Self) -> Notification {
    Notification(name: name)
  }
}

extension NotifyCenter.AsyncMessage {
  /// The type's full name.
  public static var name: Notification.Name { MessageName.defaultName(of: self) }

  /// Returns nil.
  public static func makeMessage(_ notification: Notification) -> Self? { nil }

  /// Returns a notification with no `userInfo`.
  public static func makeNotification(_ message: Self) -> Notification { Notification(name: name) }
}

// A type that is one of Foundation's messages too would otherwise have two defaults of each, and not conform.
#if canImport(Darwin)
  @available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *)
  extension NotifyCenter.MainActorMessage where Self: NotificationCenter.MainActorMessage {
    /// The type's full name.
    public static var name: Notification.Name { MessageName.defaultName(of: self) }

    /// Returns nil.
    @MainActor public static func makeMessage(_ notification: Notification) -> Self? { nil }

    /// Returns a notification with no `userInfo`.
    @MainActor public static func makeNotification(_ message: Self) -> Notification {
      Notification(name: name)
    }
  }

  @available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *)
  extension NotifyCenter.AsyncMessage where Self: NotificationCenter.AsyncMessage {
    /// The type's full name.
    public static var name: Notification.Name { MessageName.defaultName(of: self) }

    /// Returns nil.
    public static func makeMessage(_ notification: Notification) -> Self? { nil }

    /// Returns a notification with no `userInfo`.
    public static func makeNotification(_ message: Self) -> Notification {
      Notification(name: name)
    }
  }
#endif
