// The words in which a history is written. It is plain data, so that it can be shortened and printed.

import Foundation

/// Where a handler runs.
enum Place: Hashable {
  case postingThread
  case mainActor
  /// `on: .queue(.main)`, which is never inline.
  case mainQueue
  case queue
  case operationQueue
  case actor(Int)
  /// `.background`, or a nonisolated async handler or task. A history can't hold it up.
  case pool
}

enum Owner: Hashable {
  case screen(Int)
  case actor(Int)
}

struct Observer: Sendable {
  enum Kind: Equatable {
    case handler
    case subscription
    /// `addObserver(owner, name:object:)`.
    case named
    case task(String, stopsList: Bool)
    case protocolObserver
    case stream
    /// `addObserver(of:for:)`, on the main actor and with no owner.
    case message
  }

  enum Topic: Equatable {
    case one(Int)
    /// Topics 0 and 1.
    case anyOf
    /// The same, with their payloads.
    case either
    case all
    case aProtocol
  }

  enum Buffering: Equatable {
    case latest
    case newest(Int)
    case debounced(milliseconds: Int, maxWait: Int)
    case throttled(milliseconds: Int)
  }

  enum Body {
    case synchronous
    /// Async, but it never suspends.
    case asynchronous
    /// Async, and suspended until a `finish` step.
    case suspending
  }

  let id: Int
  var kind = Kind.handler
  var topic: Topic
  var place: Place
  var body = Body.synchronous
  var owner: Owner?
  var sender: Int?
  var priority = 0
  var buffering: Buffering?
  var isOnce = false
  var isSticky = false
  var isUnique = false
  /// Whether its buffering applies to each label's key alone.
  var isKeyed = false
  /// Whether it listens through a `MainActorTopic`.
  var isConfined = false
  var hearsEvenPostsOnly = false
  var throwsError = false
  /// Whether an async handler begins a flush when it is called, and goes on without it.
  var flushes = false
  /// What the handler does when it is called.
  var reactions: [Step] = []

  var hasToken: Bool { [.handler, .subscription, .named, .message].contains(kind) }

  var isAsync: Bool { body != .synchronous }

  var isDebounced: Bool { if case .debounced = buffering { true } else { false } }

  var throttle: Int? { if case .throttled(let interval) = buffering { interval } else { nil } }

  var isTimed: Bool { isDebounced || throttle != nil }

  /// Nil unless it has a topic or two.
  var topics: [Int]? {
    switch topic {
    case .one(let topic): [topic]
    case .anyOf, .either: [0, 1]
    case .all, .aProtocol: nil
    }
  }

  var taskName: String? { if case .task(let name, _) = kind { name } else { nil } }
}

struct Post {
  enum Way {
    case typed, sticky, published, foundationStyle, notify
    /// Topic 0's has no name of its own. Those of the others have, and are main-actor messages there.
    case message
  }

  let id: Int
  var topic: Int
  var way = Way.typed
  var sender: Int?

  var isFoundationStyle: Bool { way == .foundationStyle || (way == .message && topic != 0) }
}

enum Wait {
  case flush, untilIdle
  case postAndWait(Post)
}

/// A step is taken on the main actor, or by a handler wherever that runs.
enum Step: Sendable {
  case add(Observer)
  case post(Post)
  case postFromAnotherThread(Post)
  /// Takes these steps inside so many levels of posts.
  case nested(depth: Int, [Step])

  case cancel(observer: Int)
  case dropToken(observer: Int)
  case removeObserver(Owner)
  case unsubscribeAll(screen: Int)
  /// The program lets go of the object, and a new one takes its number.
  case release(Owner)
  case releaseSender(Int)
  case removeTask(String, topic: Int)
  case cancelPendingRuns(topic: Int)
  case removeLastValue(topic: Int)
  case countObservers(topic: Int)

  case pause(Owner)
  case resume(Owner)
  case flushToken(observer: Int)

  case advanceClock(milliseconds: Int)
  /// Lets an actor or queue, which is otherwise held up, run until it has nothing left.
  case run(Place)
  /// Lets the oldest suspended call of that place return.
  case finish(Place)
  /// Begins a wait, and goes on without it.
  case begin(Wait)
  case blockingFlush
}

/// What a post carries. A handler's post is labelled with the label that the handler heard.
struct Label: CustomStringConvertible, Hashable {
  var ids: [Int] = []

  var isEven: Bool { ids.reduce(0, +).isMultiple(of: 2) }
  var key: Int { ids.reduce(0, +) % 3 }
  var description: String { ids.map(String.init).joined(separator: ">") }

  func causing(_ post: Post) -> Label { Label(ids: ids + [post.id]) }
}

extension Observer {
  /// Reactions end after two generations. Off the main actor they only post and cancel, since an owner
  /// that is added or released there may be freed anywhere.
  func reactions(to label: Label, isOnMainActor: Bool) -> [Step] {
    guard label.ids.count < 3, place != .pool else { return [] }
    return reactions.filter {
      switch $0 {
      case .post, .cancel, .removeObserver: true
      default: isOnMainActor
      }
    }
  }
}

/// What has happened, in order, on each actor and queue, and at each observer in the pool.
typealias Transcript = [String: [String]]

// A failing history is printed with all that differs from the defaults.
extension Observer: CustomStringConvertible {
  var description: String {
    let fields = Mirror(reflecting: self).children.map { "\($0.label ?? ""): \($0.value)" }
    let defaults = Mirror(reflecting: Observer(id: -1, topic: .aProtocol, place: .actor(-1)))
      .children.map { "\($0.label ?? ""): \($0.value)" }
    return fields.filter { !defaults.contains($0) }.joined(separator: ", ")
  }
}

extension Post: CustomStringConvertible {
  var description: String {
    "\(id), \(way), topic \(topic)" + (sender.map { ", from \($0)" } ?? "")
  }
}
