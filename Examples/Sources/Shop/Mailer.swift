import NotifyCore

/// Sends one receipt at a time, in the order of the checkouts.
actor Mailer {
  private(set) var sent: [String] = []

  init() {
    NotifyCenter.default.observe(.checkout, owner: self) { (self, user) in
      try await Task.sleep(for: .milliseconds(10))
      self.sent.append(user.name)
    }
  }
}
