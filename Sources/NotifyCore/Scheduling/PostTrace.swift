/// What has become of one traced post. It holds nothing of the user's, and never sees the payload.
final class PostTrace: Sendable {
  enum Outcome {
    case called, calledByFoundation, queued, held, paused, filteredOut, anotherSender, notDecoded
    case dropped(reason: String)
    /// Only the error's type, since its text may quote the payload.
    case failed(any Error.Type)
  }

  private struct Line {
    let observer: Registration
    var outcome: Outcome
  }

  private struct State {
    var lines: [Registration: Line] = [:]
    var isSent: Bool = false
  }

  private static let sending: ThreadLocal<PostTrace> = .init()

  private let name: String
  private let heading: String
  private let tracers: [Registration]
  private let state: Locked<State> = .init(State())

  /// Whether the caller is a trace's handler, whose own posts would be traced without end.
  static var isSending: Bool { sending.value != nil }

  init(of name: String, heading: String, for tracers: [Registration]) {
    (self.name, self.heading, self.tracers) = (name, heading, tracers)
  }

  /// `observer` is no member of a group. Call it with no lock held.
  func note(_ outcome: Outcome, at observer: Registration) {
    let line: Line = .init(observer: observer, outcome: outcome)
    let isSent: Bool = state.withLock { state in
      // Another thread may be through with a call before its poster has noted that it waits.
      if !state.isSent, state.lines[observer]?.outcome.isLast != true {
        state.lines[observer] = line
      }
      return state.isSent
    }
    if isSent, outcome.isLast { send(heading + ", later", [line]) }
  }

  /// Call it when the post has come to all its observers.
  func finish() {
    let lines: [Line] = state.withLock { state in
      state.isSent = true
      return Array(exchange(&state.lines, with: [:]).values)
    }
    send(heading, lines.sorted { $0.observer.precedes($1.observer) })
  }

  private func send(_ heading: String, _ lines: [Line]) {
    let rows: [String] = lines.map { line in
      let (word, detail): (String, String?) = line.outcome.text
      let task: String? = line.observer.task.map { "task \"\($0.name)\"" }
      return word + String(repeating: " ", count: 16 - word.count)
        + ["\(line.observer.location)", task, detail].compactMap { $0 }.joined(separator: ", ")
    }
    let text: [String] = [heading] + (rows.isEmpty ? ["no observers"] : rows).map { "  " + $0 }
    let entry: NotifyCenter.TraceEntry = .init(
      topicName: name,
      description: text.map(\.onOneLine).joined(separator: "\n")
    )
    Self.sending.withValue(self) {
      for tracer in tracers { tracer.whileInUse { _ = tracer.call(entry, nil, by: .caller) } }
    }
  }
}

extension PostTrace.Outcome {
  static var ownerIsGone: Self { .dropped(reason: "its owner is gone") }

  /// For a call that was not made.
  init(skipping observer: Registration) {
    guard observer.owner.map({ $0.hold(for: .center) != nil }) != false else {
      self = .ownerIsGone
      return
    }
    let reason: String =
      if !observer.isActive {
        "it has ended"
      } else if observer.isReplaced {
        "it was replaced"
      } else if observer.role == .task {
        "its list has stopped"
      } else {
        "a newer post came"
      }
    self = .dropped(reason: reason)
  }

  init(_ outcome: Registration.Outcome, of observer: Registration) {
    switch outcome {
    case .completed: self = .called
    case .failed(is UnmadeMessage): self = .dropped(reason: "makeMessage returned nil")
    case .failed(let error): self = .failed(type(of: error))
    case .skipped: self.init(skipping: observer)
    }
  }

  /// Whether the post has come to nothing there.
  fileprivate var isLast: Bool {
    switch self {
    case .filteredOut, .dropped, .failed: true
    default: false
    }
  }

  fileprivate var text: (word: String, detail: String?) {
    switch self {
    case .called: ("called", nil)
    case .calledByFoundation: ("called", "by Foundation")
    case .queued: ("queued", nil)
    case .held: ("held", nil)
    case .paused: ("paused", nil)
    case .filteredOut: ("filtered out", nil)
    case .anotherSender: ("another sender", nil)
    case .notDecoded: ("not decoded", nil)
    case .dropped(let reason): ("dropped", reason)
    case .failed(let type): ("failed", "threw \(type)")
    }
  }
}
