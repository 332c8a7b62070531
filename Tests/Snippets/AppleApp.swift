// What the documentation's blocks for Apple's platforms take for granted.

import Combine
import NotifyCore
import SwiftUI
import UIKit

struct User: Sendable {
  var name = ""
}

extension UIViewController {
  func show(_ user: User) {}
}
