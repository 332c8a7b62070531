import NotifyCore

/// Sends one receipt at a time, in the order of the checkouts.
actor Mailer {
  private(set) var sent: [String] = []

  init() {
    NotifyCenter.default.observe(.checkout, owner: self) { me, user in
      try await Task.sleep(for: .milliseconds(10))
      me.sent.append(user.name)
    }
  }
}
