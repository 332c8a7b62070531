import Foundation

extension NotifyCenter {
  /// A typed message that is posted and observed on the main actor, as Foundation's protocol of this name
  /// describes. It need not be `Sendable`.
  ///
  /// ```swift
  /// struct DidSave: NotifyCenter.MainActorMessage {
  ///   typealias Subject = Document
  ///   let revision: Int
  /// }
  /// ```
  ///
  /// To meet the posters and observers of a notification, give it that one's ``name``, and the two conversions.
  public protocol MainActorMessage: SendableMetatype {
    /// The type of the objects that post it.
    associatedtype Subject

    /// The notification that it stands for. It is read at the first use, and then kept.
    ///
    /// The default is the type's full name. A message that keeps that never leaves the center, and is never
    /// converted.
    static var name: Notification.Name { get }

    /// Makes a message of a notification. Nil, the default, skips the observer with a diagnostic.
    @MainActor static func makeMessage(_ notification: Notification) -> Self?

    /// Makes the notification whose `userInfo` other observers of the name get. By default it has none.
    @MainActor static func makeNotification(_ message: Self) -> Notification
  }

  /// A typed message that is posted anywhere and observed asynchronously, as Foundation's protocol of this name
  /// describes.
  ///
  /// To meet the posters and observers of a notification, give it that one's ``name``, and the two conversions.
  public protocol AsyncMessage: Sendable {
    /// The type of the objects that post it.
    associatedtype Subject

    /// The notification that it stands for. It is read at the first use, and then kept.
    ///
    /// The default is the type's full name. A message that keeps that never leaves the center, and is never
    /// converted.
    static var name: Notification.Name { get }

    /// Makes a message of a notification, on the posting thread. Nil, the default, skips the observer with a
    /// diagnostic.
    static func makeMessage(_ notification: Notification) -> Self?

    /// Makes the notification whose `userInfo` other observers of the name get. By default it has none.
    static func makeNotification(_ message: Self) -> Notification
  }

  /// A short way to name a message's type, as in `addObserver(of: document, for: .didSave)`.
  ///
  /// ```swift
  /// extension NotifyCenter.MessageIdentifier where Self == NotifyCenter.BaseMessageIdentifier<DidSave> {
  ///   static var didSave: Self { .init() }
  /// }
  /// ```
  public protocol MessageIdentifier {
    /// The type that it names.
    associatedtype MessageType
  }

  /// The ``MessageIdentifier`` that any message can use.
  public struct BaseMessageIdentifier<MessageType>: MessageIdentifier, Sendable {
    /// Creates the identifier of a main-actor message.
    public init() where MessageType: MainActorMessage {}

    /// Creates the identifier of an async message.
    public init() where MessageType: AsyncMessage {}
  }
}
