"""A host in a folder, on which the module `retirement` runs inside the test's own process."""
