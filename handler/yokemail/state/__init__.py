"""What lasts between runs: the store, the ledger, and the objects it points to."""
