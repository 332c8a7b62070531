/// A weak reference that can be a constant, which spares each read a check for exclusive access.
struct WeakReference: ~Copyable {
  weak var object: AnyObject?
}
