# shellcheck shell=bash
# Sourced by every script: stops at the first error, and goes to the package's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The core imports this C module, so whatever imports the core must be able to find it.
# shellcheck disable=SC2034 # For the scripts that source this one.
atomics_headers=$PWD/Sources/NotifyCore/Primitives/CAtomics/include

# Verifies the SIL after each pass. A toolchain with assertions, such as swift.org's for macOS, aborts on what
# this finds. The consumers' build has it in debug, and that of the Benchmarks package has it optimized.
verifying_sil=(-Xswiftc -Xfrontend -Xswiftc -sil-verify-all)

# For SwiftPM, in a package that depends on this one. All share one folder, so that the modules are built once.
# shellcheck disable=SC2034 # For the scripts that source this one.
as_dependent=(--scratch-path "$PWD/.build/dependents" --disable-build-manifest-caching -Xswiftc -warnings-as-errors)

# Points the dependency of the manifest $1 whose arguments are $2 at this package.
depend_on_this_package() {
  local text arguments="name: \"swift-notify\", path: \"$PWD\""
  text=$(<"$1")
  [[ $text == *"$2"* ]] || fail "$1 has no dependency with $2"
  echo "${text/"$2"/"$arguments"}" >"$1"
}

# A folder outside the checkout that goes when the script ends.
make_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
}

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Builds a program of the Benchmarks package, and prints its path. Further arguments go to SwiftPM.
build_program() {
  local product=$1
  shift
  # A cached build plan misses files that were added to the root package.
  local options=(--package-path Benchmarks --disable-build-manifest-caching -Xswiftc -warnings-as-errors
    "${verifying_sil[@]}" "$@")
  swift build "${options[@]}" --product "$product" >&2 || exit
  echo "$(swift build "${options[@]}" --show-bin-path)/$product"
}

# Builds the four modules, and prints the folder to import them from.
build_modules() {
  swift build -Xswiftc -warnings-as-errors >&2 || exit
  echo "$(swift build --show-bin-path)/Modules"
}

# Prints object files, for a program that is linked by hand. $1 is their Modules folder, and the rest are the
# modules, by default all four.
list_objects() {
  local object folder=$1/..
  shift
  [ $# -gt 0 ] || set -- NotifyCore TypedObservers PriorityTasks PubSub
  local builds=("${@/%/.build}")
  find "${builds[@]/#/"$folder"/}" -name '*.swift.o' | while read -r object; do
    # The build folder keeps the objects of files that are gone.
    [ -z "$(find Sources -name "$(basename "$object" .o)")" ] || echo "$object"
  done
}
