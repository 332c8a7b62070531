/// For this package's tests: has the tables and lists of a debug build check themselves after each change.
package func enableInvariantChecks() { checksInvariants.set(true) }
