import Cart
import Profile
import Search

print(
  Cart.listen(toDiagnostics: CommandLine.arguments.count > 1) {
    Profile.post()
    Search.post()
  }
)
