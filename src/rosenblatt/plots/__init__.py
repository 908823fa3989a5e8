"""Pictures of runs, fitted estimators and proofs."""
