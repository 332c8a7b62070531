// Our messages beside Foundation's, with the same identifiers. Scripts/check-consumers also runs this on Linux.

import Foundation
import NotifyCore

final class Document {}

final class Draft {
  let revision: Int

  init(_ revision: Int) { self.revision = revision }
}

struct DidSave: NotifyCenter.MainActorMessage {
  typealias Subject = Document
  let draft: Draft
}

struct DidSync: NotifyCenter.AsyncMessage {
  typealias Subject = Document
  let revision: Int
}

/// Its subject is no class.
struct DidLaunch: NotifyCenter.MainActorMessage {
  typealias Subject = Never
  static let name = Notification.Name("app.didLaunch")

  static func makeMessage(_ notification: Notification) -> Self? { Self() }
}

extension NotifyCenter.MessageIdentifier where Self == NotifyCenter.BaseMessageIdentifier<DidSave> {
  static var didSave: Self { .init() }
}

extension NotifyCenter.MessageIdentifier where Self == NotifyCenter.BaseMessageIdentifier<DidSync> {
  static var didSync: Self { .init() }
}

extension NotifyCenter.MessageIdentifier
where Self == NotifyCenter.BaseMessageIdentifier<DidLaunch> {
  static var didLaunch: Self { .init() }
}

@available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *)
struct TheirDidSave: NotificationCenter.MainActorMessage {
  typealias Subject = Document
  let draft: Draft
}

@available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *)
struct TheirDidSync: NotificationCenter.AsyncMessage {
  typealias Subject = Document
  let revision: Int
}

@available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *)
extension NotificationCenter.MessageIdentifier
where Self == NotificationCenter.BaseMessageIdentifier<TheirDidSave> {
  static var didSave: Self { .init() }
}

@available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *)
extension NotificationCenter.MessageIdentifier
where Self == NotificationCenter.BaseMessageIdentifier<TheirDidSync> {
  static var didSync: Self { .init() }
}

/// One type for both centers.
struct DidClose: NotifyCenter.MainActorMessage { typealias Subject = Document }

@available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *)
extension DidClose: NotificationCenter.MainActorMessage {}

@available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *)
struct DidOpen: NotifyCenter.AsyncMessage, NotificationCenter.AsyncMessage {
  typealias Subject = Document
}

/// An app's own protocol, with Foundation's signatures.
nonisolated protocol MessageCenter {
  typealias Token = NotifyCenter.ObservationToken

  @MainActor func post<M: NotifyCenter.MainActorMessage>(_ message: M)
  @MainActor func post<M: NotifyCenter.MainActorMessage>(_ message: M, subject: M.Subject)
  where M.Subject: AnyObject
  func post<M: NotifyCenter.AsyncMessage>(_ message: M)
  func post<M: NotifyCenter.AsyncMessage>(_ message: M, subject: M.Subject)
  where M.Subject: AnyObject
  func addObserver<M: NotifyCenter.MainActorMessage>(
    of: M.Subject?,
    for: M.Type,
    using: @escaping @MainActor @Sendable (M) -> Void
  ) -> Token where M.Subject: AnyObject
  func addObserver<I: NotifyCenter.MessageIdentifier, M: NotifyCenter.MainActorMessage>(
    of: M.Subject,
    for: I,
    using: @escaping @MainActor @Sendable (M) -> Void
  ) -> Token where I.MessageType == M, M.Subject: AnyObject
  func addObserver<I: NotifyCenter.MessageIdentifier, M: NotifyCenter.MainActorMessage>(
    of: M.Subject.Type,
    for: I,
    using: @escaping @MainActor @Sendable (M) -> Void
  ) -> Token where I.MessageType == M
  func addObserver<M: NotifyCenter.AsyncMessage>(
    of: M.Subject?,
    for: M.Type,
    using: @escaping @Sendable (M) async -> Void
  ) -> Token where M.Subject: AnyObject
  func addObserver<I: NotifyCenter.MessageIdentifier, M: NotifyCenter.AsyncMessage>(
    of: M.Subject,
    for: I,
    using: @escaping @Sendable (M) async -> Void
  ) -> Token where I.MessageType == M, M.Subject: AnyObject
  func addObserver<I: NotifyCenter.MessageIdentifier, M: NotifyCenter.AsyncMessage>(
    of: M.Subject.Type,
    for: I,
    using: @escaping @Sendable (M) async -> Void
  ) -> Token where I.MessageType == M
  func removeObserver(_ token: Token)
}

extension NotifyCenter: MessageCenter {}

@main @MainActor enum Program {
  static func main() async {
    await useOurs(.default)
    await useSequences(.default)
    useProtocol(NotifyCenter.default)
    useFunctions(.default, { _ in }, { _ in })
    if #available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *) {
      await useTheirs(.default)
      useBoth()
    }
    print("Messages works")
  }

  static func useOurs(_ center: NotifyCenter) async {
    var heard: [Int] = []
    let (document, replies) = (Document(), AsyncStream.makeStream(of: Int.self))
    let tokens: [NotifyCenter.ObservationToken] = [
      center.addObserver(for: DidSave.self) { heard.append($0.draft.revision) },
      center.addObserver(of: document, for: .didSave) { heard.append(-$0.draft.revision) },
      center.addObserver(of: Document.self, for: .didSave) { _ in heard.append(0) },
      center.addObserver(for: DidSync.self) { replies.continuation.yield($0.revision) },
      center.addObserver(of: document, for: .didSync) { replies.continuation.yield(-$0.revision) },
      center.addObserver(of: Document.self, for: .didSync) { _ in replies.continuation.yield(0) },
    ]
    center.post(DidSave(draft: Draft(1)))
    center.post(DidSave(draft: Draft(2)), subject: document)
    precondition(heard.sorted() == [-2, 0, 0, 1, 2])
    center.post(DidSync(revision: 1))
    center.post(DidSync(revision: 2), subject: document)
    heard = []
    for await reply in replies.stream.prefix(5) { heard.append(reply) }
    precondition(heard.sorted() == [-2, 0, 0, 1, 2])
    for token in tokens { center.removeObserver(token) }
    withExtendedLifetime(document) {}
  }

  @available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *)
  static func useTheirs(_ center: NotificationCenter) async {
    var heard: [Int] = []
    let (document, replies) = (Document(), AsyncStream.makeStream(of: Int.self))
    let tokens: [NotificationCenter.ObservationToken] = [
      center.addObserver(for: TheirDidSave.self) { heard.append($0.draft.revision) },
      center.addObserver(of: document, for: .didSave) { heard.append(-$0.draft.revision) },
      center.addObserver(of: Document.self, for: .didSave) { _ in heard.append(0) },
      center.addObserver(for: TheirDidSync.self) { replies.continuation.yield($0.revision) },
      center.addObserver(of: document, for: .didSync) { replies.continuation.yield(-$0.revision) },
      center.addObserver(of: Document.self, for: .didSync) { _ in replies.continuation.yield(0) },
    ]
    center.post(TheirDidSave(draft: Draft(1)))
    center.post(TheirDidSave(draft: Draft(2)), subject: document)
    precondition(heard.sorted() == [-2, 0, 0, 1, 2])
    center.post(TheirDidSync(revision: 1))
    center.post(TheirDidSync(revision: 2), subject: document)
    heard = []
    for await reply in replies.stream.prefix(5) { heard.append(reply) }
    precondition(heard.sorted() == [-2, 0, 0, 1, 2])
    for token in tokens { center.removeObserver(token) }
    withExtendedLifetime(document) {}
  }

  static func useSequences(_ center: NotifyCenter) async {
    let document = Document()
    let iterators = [
      center.messages(for: DidSync.self),
      center.messages(of: document, for: .didSync, bufferSize: 1),
      center.messages(of: Document.self, for: .didSync),
    ].map { $0.makeAsyncIterator() }
    center.post(DidSync(revision: 1), subject: document)
    withExtendedLifetime(iterators) {}
    let loop = Task {
      for await message in center.messages(for: DidSync.self) { print(message.revision) }
    }
    loop.cancel()
    await loop.value
    if #available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *) {
      let _: any AsyncSequence<DidSync, Never> & Sendable = center.messages(for: DidSync.self)
    }
  }

  /// Each call keeps its line, and so has not picked an exact signature.
  static func useFunctions(
    _ center: NotifyCenter,
    _ saved: @escaping @MainActor @Sendable (DidSave) -> Void,
    _ synced: @escaping @Sendable (DidSync) async -> Void
  ) {
    let tokens = [
      center.addObserver(of: nil, for: DidSave.self, using: saved),
      center.addObserver(of: Document.self, for: .didSave) { _ in },
      center.addObserver(of: nil, for: DidSync.self, using: synced),
      center.addObserver(of: Document.self, for: .didSync) { @MainActor _ in },
    ]
    precondition(!center.summary.split(separator: " " as Character).contains("unknown"))
    withExtendedLifetime(tokens) {}
  }

  static func useProtocol(_ center: some MessageCenter) {
    var count = 0
    let token = center.addObserver(of: Never.self, for: .didLaunch) { _ in count += 1 }
    center.post(DidLaunch())
    NotificationCenter.default.post(name: DidLaunch.name, object: nil)
    center.removeObserver(token)
    center.post(DidLaunch())
    precondition(count == 2 && DidClose.name != DidLaunch.name)
  }

  @available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *)
  static func useBoth() {
    var heard: [String] = []
    let ours = NotifyCenter.default.addObserver(for: DidClose.self) { _ in heard.append("ours") }
    let theirs = NotificationCenter.default.addObserver(for: DidClose.self) { _ in
      heard.append("theirs")
    }
    NotifyCenter.default.post(DidOpen())
    NotifyCenter.default.post(DidClose())
    NotificationCenter.default.post(DidClose())
    NotifyCenter.default.removeObserver(ours)
    NotifyCenter.default.removeObserver(theirs)
    NotificationCenter.default.post(DidClose())
    precondition(heard == ["ours", "theirs"])
  }
}
