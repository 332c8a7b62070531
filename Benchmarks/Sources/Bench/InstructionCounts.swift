import Foundation
import ProcessProbe

/// Holds the synchronous paths to counts that need no timing. The program must run under callgrind, as
/// `Scripts/check-instructions` has it.
@MainActor struct InstructionCounts {
  private struct Path {
    let work: String
    let limit: (instructions: Int, locked: Int)
    let scene: () -> Scene

    init(
      _ work: String,
      _ instructions: Int,
      _ locked: Int,
      _ scene: @autoclosure @escaping () -> Scene
    ) {
      (self.work, limit, self.scene) = (work, (instructions, locked), scene)
    }
  }

  private nonisolated static let repetitions: Int = 2_000

  /// Callgrind writes a file after each `counted_work`, with this name and a number.
  private let profile: String
  private var fileCount: Int = 0

  init(profile: String) { self.profile = profile }

  /// The limits leave a tenth for other builds of the runtime. A weak load takes two locked instructions or
  /// three, by luck.
  private var paths: [Path] {
    [
      Path("a post to a token, 1", 370, 2, .ownerlessOnDefault(1)),
      Path("to a nonisolated owner, 1", 560, 8, .listeners(1)),
      Path("to main-actor owners, 1", 570, 8, .screens(1)),
      Path("to main-actor owners, 10", 2_600, 62, .screens(10)),
      Path("a main-actor message, 1", 1_080, 8, .messages(1)),
      Path("with `filter`, 1", 630, 8, .listeners(1) { $0.filter { $0 >= 0 } }),
      Path("with `from:`, 1", 1_020, 14, .listenersOfASender(1)),
      Path("beside an `.all` observer, 1", 1_180, 9, .listenersBesideAWildcard(1)),
      Path("sticky post, 1", 1_680, 17, .listeners(1, sticky: true)),
      Path("string publish, 1", 2_160, 24, .subscribedListeners(1)),
      Path("protocol observers, 10", 4_060, 68, .protocolObservers(10)),
      Path("priority tasks, 10", 3_550, 10, .tasks(10)),
      Path("a Foundation post heard here, 1", 11_100, 50, .foundationStyle(1, postsHere: false)),
      Path("`observe`, then `cancel`", 3_950, 32, .churning),
    ]
  }

  /// Prints the counts, and returns whether all are within their limits.
  mutating func check() throws -> Bool {
    printHeader("Work, observers", "Instructions", "Limit", "Locked", "Limit")
    var isWithinLimits: Bool = true
    for path in paths {
      // A name that collides with others in its table costs more, so it is the best of three.
      let tries: [(Int, Int)] = try (0..<3).map { _ in try count(path.scene()) }
      let (instructions, locked): (Int, Int) = tries.min(by: <) ?? (0, 0)
      printRow(
        [path.work]
          + [instructions, path.limit.instructions, locked, path.limit.locked].map {
            $0.formatted()
          }
      )
      // Every path has a locked instruction, so none means that the counting is broken.
      isWithinLimits =
        isWithinLimits && instructions <= path.limit.instructions
        && (1...path.limit.locked).contains(locked)
    }
    return isWithinLimits
  }

  private mutating func count(_ scene: Scene) throws -> (instructions: Int, locked: Int) {
    scene.post(Self.repetitions, 0)
    withUnsafePointer(to: scene) {
      counted_work({ $0.load(as: Scene.self).post(InstructionCounts.repetitions, 0) }, $0)
    }
    scene.tally.verifyAndReset(posts: 2 * Self.repetitions)
    withExtendedLifetime(scene) {}
    fileCount += 1
    let text: String = try .init(contentsOfFile: "\(profile).\(fileCount)", encoding: .isoLatin1)
    guard let totals = text.firstMatch(of: /\nsummary: (\d+) ?(\d*)/) else {
      throw CocoaError(.fileReadCorruptFile)
    }
    func each(_ total: Substring) -> Int {
      ((Int(total) ?? 0) + Self.repetitions / 2) / Self.repetitions
    }
    return (each(totals.1), each(totals.2))
  }
}
