import Foundation

/// One piece of work, against one rival.
struct Comparison {
  let work: String
  let rival: String
  /// The speed-up that the package must keep, and the one it aims for.
  let goal: (required: Double, aim: Double)
  let contestants: () -> [Contestant]

  static func all(bulkCount: Int) -> [Comparison] {
    func row(
      _ work: String,
      _ rival: String,
      _ required: Double,
      _ aim: Double,
      _ ours: @autoclosure @escaping () -> Contestant,
      _ theirs: @autoclosure @escaping () -> Contestant
    ) -> Comparison {
      Comparison(work: work, rival: rival, goal: (required, aim)) { [ours(), theirs()] }
    }
    func againstFoundation(
      _ work: String,
      _ required: Double,
      _ aim: Double,
      _ scene: @escaping (Int) -> Scene,
      _ count: Int = 10
    ) -> Comparison {
      row(
        work,
        "Foundation",
        required,
        aim,
        scene(count).onOneThread,
        Scene.foundation(count).onOneThread
      )
    }
    let mutexGoals: [(count: Int, required: Double, aim: Double)] = [
      (1, 2, 4), (10, 1.3, 2), (100, 1, 2),
    ]
    let bulk: String = bulkCount.formatted()

    let typed: [Comparison] = [1, 10, 100].map {
      againstFoundation("typed post to \($0)", 40, 100, Scene.typed, $0)
    }
    let owned: [Comparison] = [1, 10, 100].map {
      againstFoundation("typed post to \($0) with weak owners", 10, 25, Scene.owned, $0)
    }
    let mutex: [Comparison] = mutexGoals.map { count, required, aim in
      row(
        "typed post to \(count)",
        "mutex",
        required,
        aim,
        Scene.typed(count).onOneThread,
        Scene.mutex(count).onOneThread
      )
    }
    let others: [Comparison] = [
      againstFoundation("notify 10 protocol observers", 10, 25, Scene.protocolObservers),
      againstFoundation("post to 10 priority tasks", 10, 25, Scene.tasks),
      againstFoundation("string publish with data to 10", 5, 15, Scene.subscribers),
      againstFoundation("post(name:object:userInfo:) to 10", 1, 2, Scene.foundationSpellings),
      row(
        "add, then cancel, \(bulk)",
        "Foundation",
        1,
        2,
        Registrations.typed(bulkCount).addThenCancel,
        Registrations.foundation(bulkCount).addThenCancel
      ),
      row(
        "the same, in 4 mixed priorities",
        "Foundation",
        1,
        2,
        Registrations.typed(bulkCount, priorities: 4).addThenCancel,
        Registrations.foundation(bulkCount).addThenCancel
      ),
    ]
    let concurrent: [Comparison] = [
      row(
        "post to 10 while a thread adds and cancels",
        "mutex",
        3,
        10,
        Scene.typed(10).underChurn,
        Scene.mutex(10).underChurn
      ),
      row(
        "two threads posting to 10",
        "one thread",
        1.7,
        2,
        Scene.typed(10).onBothCores,
        Scene.typed(10).onEachCoreInTurn
      ),
      row(
        "post among 10,000 names and 10,000 senders",
        "the post alone",
        0.7,
        1,
        Scene.filtered(crowd: 10_000).onOneThread,
        Scene.filtered(crowd: 0).onOneThread
      ),
      row(
        "\(bulk) posts in order to an actor",
        "a Task for each",
        2,
        5,
        ActorDelivery.throughCenter(bulkCount),
        ActorDelivery.throughTasks(bulkCount)
      ),
    ]
    return typed + owned + others + mutex + concurrent
  }
}
