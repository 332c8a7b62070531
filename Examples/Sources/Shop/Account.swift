import NotifyCore
import TypedObservers

struct User: Sendable {
  var name: String
}

extension NotifyTopic<User> {
  static let didSignIn: NotifyTopic = .init(name: "account.didSignIn")
}

@MainActor protocol ProfileObserver: AnyObject, Sendable {
  func nameChanged(from old: String, to new: String)
}

/// Knows who is signed in, and nothing of who cares.
@MainActor final class Account {
  private var user: User = .init(name: "guest")

  func signIn(as name: String) {
    user = User(name: name)
    NotifyCenter.default.post(.didSignIn, user, from: self)
  }

  func rename(to name: String) {
    let old: String = user.name
    user.name = name
    NotifyCenter.default.notify(ProfileObserver.self) { $0.nameChanged(from: old, to: name) }
  }
}
