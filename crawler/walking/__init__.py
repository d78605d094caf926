"""The known graph, and the compiled kernels that walk it. Nothing here does I/O."""
