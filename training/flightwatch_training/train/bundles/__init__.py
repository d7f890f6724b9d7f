"""Making a bundle: the default one from labelled flights, and one for a user's own airframe."""
