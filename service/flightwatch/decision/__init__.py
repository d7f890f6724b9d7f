"""From residuals to causes: accumulation, thresholds, signatures and coverage."""
