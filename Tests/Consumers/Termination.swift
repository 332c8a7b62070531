// The blocking flush on a real main thread, with no task around it, as in `applicationWillTerminate`.
// A test can't be there, since it runs inside the main queue.

import Foundation
import PriorityTasks

actor Disk {
  func write(_ text: String) -> String { text }
}

@MainActor final class Editor {
  let center = NotifyCenter()
  let (edit, quit) = (NotifyTopic<String>(name: "edit"), NotifyTopic<Void>(name: "quit"))
  var steps: [String] = []
  /// Another owner, whose handler need not wait for this one's task to start.
  static let witness = Editor()

  init() {
    center.observe(edit.debounced(for: .seconds(3600)), owner: self) { (self, text) in
      self.steps.append("saving")
      self.steps.append(await Disk().write(text))
    }
    center.observe(edit.latest, priority: .low, owner: self) { (self, _) in
      self.steps.append("shown")
    }
  }

  func flush(seconds: Double = 60) -> Bool { center.flush(blockingUntil: .now() + seconds) }
}

@main struct Termination {
  @MainActor static func main() {
    asyncCallsFinishInTheirOrder()
    handlerWaitsForItsPostsAsyncTask()
    otherCodeRunsWhileAsyncCallsAreUnfinished()
    otherCodeDoesNotRunForSynchronousCalls()
    synchronousCallsPassWhereTheLoopCannotBeTurned()
    print("Termination works")
  }

  @MainActor static func asyncCallsFinishInTheirOrder() {
    let editor = Editor()
    editor.center.post(editor.edit, "text")
    precondition(
      editor.flush() && editor.steps.first == "saving"
        && Set(editor.steps) == ["saving", "shown", "text"]
    )
  }

  @MainActor static func handlerWaitsForItsPostsAsyncTask() {
    let editor = Editor()
    editor.center.tasks(for: editor.quit).add("save", priority: .high, owner: editor) { editor, _ in
      editor.steps.append(await Disk().write("saved"))
    }
    editor.center.observe(editor.quit, owner: Editor.witness) { _, _ in
      editor.steps.append("flushed \(editor.flush())")
    }
    editor.center.post(editor.quit)
    precondition(editor.steps == ["saved", "flushed true"])
  }

  @MainActor static func otherCodeRunsWhileAsyncCallsAreUnfinished() {
    let editor = Editor()
    DispatchQueue.main.async { editor.steps.append("other code") }
    editor.center.post(editor.edit, "text")
    precondition(editor.flush() && editor.steps.contains("other code"))
  }

  @MainActor static func otherCodeDoesNotRunForSynchronousCalls() {
    let editor = Editor()
    editor.center.observe(editor.quit.latest, owner: editor) { editor, _ in
      editor.steps.append("quit")
    }
    DispatchQueue.main.async { editor.steps.append("other code") }
    editor.center.post(editor.quit)
    precondition(editor.flush() && editor.steps == ["quit"])
  }

  @MainActor static func synchronousCallsPassWhereTheLoopCannotBeTurned() {
    let editor = Editor()
    DispatchQueue.main.async {
      editor.center.post(editor.edit, "text")
      editor.steps.append("flushed \(editor.flush(seconds: 1))")
    }
    while !editor.steps.contains("text") {
      _ = RunLoop.main.run(mode: .default, before: .now + 0.01)
    }
    precondition(editor.steps == ["shown", "flushed false", "saving", "text"])
  }
}
