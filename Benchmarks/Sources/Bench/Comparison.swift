import Foundation
import TypedObservers

/// One piece of work, against one rival.
@MainActor struct Comparison {
  let work: String
  let rival: String
  /// Whether the chart shows it.
  var isHeadline: Bool = false
  let contestants: () -> [Contestant]

  /// The paths that apps take, on the default center.
  static var everyday: [Comparison] {
    let posts: [[Comparison]] = [
      scenes(
        "main-actor owners",
        "`queue: .main`",
        Scene.screens,
        Scene.foundationScreens,
        isHeadline: true
      ),
      scenes("main-actor owners", "`MainActorMessage`", Scene.screens, Scene.foundationMessages),
      scenes("a message", "`MainActorMessage`", Scene.messages, Scene.foundationMessages),
      scenes(
        "a message with a name",
        "`queue: .main`",
        Scene.namedMessages,
        Scene.foundationScreens
      ),
      scenes(
        "string publish to main-actor owners",
        "`queue: .main`",
        Scene.subscribedScreens,
        Scene.foundationScreens,
        isHeadline: true
      ),
      scenes(
        "nonisolated owners",
        "Foundation",
        { Scene.listeners($0) },
        Scene.foundationListeners,
        isHeadline: true
      ),
      scenes(
        "string publish to nonisolated owners",
        "Foundation",
        Scene.subscribedListeners,
        Scene.foundationListeners
      ),
      scenes(
        "sticky post",
        "Foundation",
        { Scene.listeners($0, sticky: true) },
        Scene.foundationListeners
      ),
      scenes(
        "with `filter`",
        "Foundation",
        { Scene.listeners($0) { $0.filter { $0 >= 0 } } },
        Scene.foundationListeners
      ),
      scenes(
        "with `from:`",
        "Foundation",
        Scene.listenersOfASender,
        Scene.foundationListeners
      ),
      scenes(
        "beside an `.all` observer",
        "Foundation",
        Scene.listenersBesideAWildcard,
        Scene.foundationListeners
      ),
      scenes("post(name:) to blocks", "Foundation", Scene.movedBlocks, Scene.foundationListeners),
      scenes(
        "post(name:)",
        "Foundation",
        { Scene.foundationStyle($0, postsHere: true) },
        Scene.foundationListeners,
        isHeadline: true
      ),
      scenes(
        "a Foundation post heard here",
        "Foundation",
        { Scene.foundationStyle($0, postsHere: false) },
        Scene.foundationListeners
      ),
      bursts("burst to the main actor", "Foundation with `async`", .mainActor),
      bursts("burst to a serial queue", "Foundation with `async`", .serialQueue),
      bursts("burst to actors", "Foundation with a `Task` each", .actor),
      bursts("burst to async handlers", "Foundation with consumer tasks", .asyncHandler),
      bursts("burst to async tasks", "Foundation with a consumer task", .asyncTask),
      [1, 10].map { count in
        row(
          "burst with `latest`, \(count)",
          "Foundation with `async`",
          Bursts.latest(count),
          Bursts.foundation(.mainActor, count)
        )
      },
      Lifetimes.Names.allCases.map { names in
        row(
          "a screen's life, \(names.rawValue)",
          "Foundation",
          Lifetimes.ourScreen(names),
          Lifetimes.theirScreen(names),
          isHeadline: names == .shared
        )
      },
    ]
    return posts.flatMap { $0 } + [
      row(
        "`postAndWait` to an actor",
        "Foundation with a reply",
        Bursts.awaited(throughCenter: true),
        Bursts.awaited(throughCenter: false)
      ),
      row(
        "an empty `ObserverList`",
        "a `NotificationCenter`",
        Lifetimes.making(ObserverList<any Listening>.init),
        Lifetimes.making(NotificationCenter.init)
      ),
      row(
        "two threads, 10 ownerless",
        "one thread",
        Scene.ownerlessOnDefault(10).onBothCores,
        Scene.ownerlessOnDefault(10).onEachCoreInTurn
      ),
    ]
  }

  /// The best case, and the core's own mechanisms, on private centers.
  static func onPrivateCenters(bulkCount: Int) -> [Comparison] {
    let bulk: String = bulkCount.formatted()
    let posts: [[Comparison]] = [
      scenes(
        "no owners",
        "Foundation",
        Scene.typed,
        Scene.foundation,
        counts: [1, 10, 100],
        isHeadline: true
      ),
      scenes("no owners", "mutex", Scene.typed, Scene.mutex, counts: [1, 10, 100]),
      scenes("weak owners", "Foundation", Scene.owned, Scene.foundation, counts: [1, 10, 100]),
      scenes(
        "protocol observers",
        "Foundation",
        Scene.protocolObservers,
        Scene.foundation,
        counts: [10]
      ),
      scenes("priority tasks", "Foundation", Scene.tasks, Scene.foundation, counts: [10]),
      scenes(
        "string publish with data",
        "Foundation",
        Scene.subscribers,
        Scene.foundation,
        counts: [10]
      ),
      scenes(
        "post(name:object:userInfo:)",
        "Foundation",
        Scene.foundationSpellings,
        Scene.foundation,
        counts: [10]
      ),
    ]
    return posts.flatMap { $0 } + [
      row(
        "add, then cancel, \(bulk)",
        "Foundation",
        Registrations.typed(bulkCount).addThenCancel,
        Registrations.foundation(bulkCount).addThenCancel
      ),
      row(
        "the same, in 4 mixed priorities",
        "Foundation",
        Registrations.typed(bulkCount, priorities: 4).addThenCancel,
        Registrations.foundation(bulkCount).addThenCancel
      ),
      row(
        "post to 10 while a thread adds and cancels",
        "mutex",
        Scene.typed(10).underChurn,
        Scene.mutex(10).underChurn
      ),
      row(
        "two threads posting to 10",
        "one thread",
        Scene.typed(10).onBothCores,
        Scene.typed(10).onEachCoreInTurn
      ),
      row(
        "post among 10,000 names and 10,000 senders",
        "the post alone",
        Scene.filtered(crowd: 10_000).onOneThread,
        Scene.filtered(crowd: 0).onOneThread
      ),
      row(
        "\(bulk) posts in order to an actor",
        "a Task for each",
        ActorDelivery.throughCenter(bulkCount),
        ActorDelivery.throughTasks(bulkCount)
      ),
    ]
  }

  private static func row(
    _ work: String,
    _ rival: String,
    _ ours: @autoclosure @escaping () -> Contestant,
    _ theirs: @autoclosure @escaping () -> Contestant,
    isHeadline: Bool = false
  ) -> Comparison {
    Comparison(work: work, rival: rival, isHeadline: isHeadline) { [ours(), theirs()] }
  }

  private static func scenes(
    _ work: String,
    _ rival: String,
    _ ours: @escaping @MainActor (Int) -> Scene,
    _ theirs: @escaping @MainActor (Int) -> Scene,
    counts: [Int] = [1, 10],
    isHeadline: Bool = false
  ) -> [Comparison] {
    counts.map { count in
      row(
        "\(work), \(count)",
        rival,
        ours(count).onOneThread,
        theirs(count).onOneThread,
        isHeadline: isHeadline
      )
    }
  }

  private static func bursts(
    _ work: String,
    _ rival: String,
    _ target: Bursts.Target
  ) -> [Comparison] {
    [1, 10].map { count in
      row("\(work), \(count)", rival, Bursts.ours(target, count), Bursts.foundation(target, count))
    }
  }
}
