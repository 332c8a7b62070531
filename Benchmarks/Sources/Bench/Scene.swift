import CountingMalloc
import ProcessProbe

/// A center with its observers in place, and a loop that posts to them.
struct Scene {
  let tally: Tally
  /// Whatever must stay alive: tokens and owners.
  var kept: [Any] = []
  /// Adds one more observer to the topic, and cancels it.
  var churn: @Sendable () -> Void = {}
  /// Posts `count` times, with the thread's number as the payload.
  let post: @Sendable (_ count: Int, _ thread: Int) -> Void

  var onOneThread: Contestant {
    { count in checked(count, seconds { post(count, 0) }) }
  }

  /// One thread's mean throughput on the two cores, which on a shared host differ in speed.
  var onEachCoreInTurn: Contestant {
    { count in
      defer { pin_to_core(-1) }
      let rates: [Double] = [0, 1].map { (core: Int32) in
        pin_to_core(core)
        return 1 / onOneThread(count)
      }
      return 2 / (rates[0] + rates[1])
    }
  }

  /// The throughput of a thread on each core. Both stop when either has made its posts.
  var onBothCores: Contestant {
    { [post] count in
      let (isDone, othersPosts): (Shared, Shared) = (Shared(), Shared())
      let postUntilDone: @Sendable (Int) -> Int = { thread in
        let batch: Int = max(1, count / 100)
        var posts: Int = 0
        while posts < count, isDone.value.load(ordering: .relaxed) == 0 {
          post(batch, thread)
          posts += batch
        }
        isDone.value.store(1, ordering: .relaxed)
        return posts
      }
      var posts: Int = 0
      let time: Double = secondsBeside(
        { othersPosts.value.store(postUntilDone(1), ordering: .relaxed) },
        { posts = postUntilDone(0) }
      )
      let others: Int = othersPosts.value.load(ordering: .relaxed)
      tally.verifyAndReset(posts: posts, others)
      withExtendedLifetime(kept) {}
      return time / Double(posts + others)
    }
  }

  var underChurn: Contestant {
    { [churn] count in
      let isDone: Shared = .init()
      let time: Double = secondsBeside(
        { while isDone.value.load(ordering: .relaxed) == 0 { churn() } },
        {
          post(count, 0)
          isDone.value.store(1, ordering: .relaxed)
        }
      )
      return checked(count, time)
    }
  }

  /// Counted over enough posts to include the center's periodic sweep.
  var allocationsPerPost: Double {
    let count: Int = 10_000
    post(1, 0)
    let before: Int = thread_allocation_count()
    post(count, 0)
    let allocations: Int = thread_allocation_count() - before
    tally.verifyAndReset(posts: count + 1)
    return Double(allocations) / Double(count)
  }

  private func checked(_ count: Int, _ time: Double) -> Double {
    tally.verifyAndReset(posts: count)
    withExtendedLifetime(kept) {}
    return time / Double(count)
  }
}
