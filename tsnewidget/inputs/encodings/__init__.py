"""From a matrix in the caller's units to the engine's `Data`, in a way that can be repeated for new rows."""
